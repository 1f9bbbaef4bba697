import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Json } from '#core/domain/basics/json.ts';
import { setField } from '#core/domain/editing/operations.ts';
import { Combobox } from '#renderer/shared/controls/combobox.tsx';
import { TextInput } from '#renderer/shared/controls/input.tsx';
import { fullOption } from '#renderer/shared/controls/select.tsx';
import type { Option } from '#renderer/shared/controls/select.tsx';
import { Frame } from './fields.tsx';
import type { FieldProps } from './fields.tsx';
import { useField } from './use-field.ts';
import styles from './inspector.module.css';

interface ListFieldProps extends FieldProps {
  /** Names the control that adds an item, as in "Add a skill". */
  placeholder: string;
  /** What there is to pick from. Anything else can still be typed. */
  options?: readonly Option[];
}

/** A list of short texts, as chips. A key that holds one bare value shows as a list of one. */
export function ListField({ options, ...props }: ListFieldProps): ReactNode {
  const { path, placeholder } = props;
  const field = useField(path);
  const isList = Array.isArray(field.value);
  const items = (isList ? field.value : field.value === undefined ? [] : [field.value]) as Extract<
    Json,
    string | number
  >[];

  function add(text: string): void {
    const value = text.trim();
    if (value === '' || items.includes(value)) return;
    if (isList) field.apply({ op: 'insert', path, value });
    else field.set([...items, value]);
  }

  return (
    <Frame field={field} group {...props}>
      {items.length > 0 && (
        <ul className={styles.chips}>
          {items.map((item, index) => (
            <li key={index}>
              <span className={styles.clipped} title={String(item)}>
                {String(item)}
              </span>
              <button
                type="button"
                aria-label={`Remove ${item}`}
                onClick={() => field.apply(setField(isList ? [...path, index] : path, undefined)[0]!)}
              >
                <X size={12} />
              </button>
            </li>
          ))}
        </ul>
      )}
      {options?.length ? (
        <Combobox
          aria-label={placeholder}
          placeholder={`${placeholder}…`}
          allowCustom
          options={options.filter((option) => !items.includes(fullOption(option).value))}
          onChange={add}
        />
      ) : (
        <TextInput aria-label={placeholder} placeholder={`${placeholder}, then Enter`} value="" onCommit={add} />
      )}
    </Frame>
  );
}
