import { useState } from 'react';
import type { ComponentProps, KeyboardEvent, ReactNode } from 'react';
import { isObject } from '#core/domain/basics/json.ts';
import type { Json } from '#core/domain/basics/json.ts';
import type { Path } from '#core/domain/editing/edits.ts';
import { Combobox } from '#renderer/shared/controls/combobox.tsx';
import { Field } from '#renderer/shared/controls/field.tsx';
import { TextArea, TextInput } from '#renderer/shared/controls/input.tsx';
import { matchesKeys } from '#renderer/shared/controls/keys.ts';
import { Select } from '#renderer/shared/controls/select.tsx';
import type { Option } from '#renderer/shared/controls/select.tsx';
import { endUndoStep } from '#renderer/shared/documents/actions.ts';
import { runCommand } from '#renderer/shared/navigation/commands.ts';
import { useNoteHeldBack } from '../held-back.ts';
import { useField } from './use-field.ts';
import type { BoundField } from './use-field.ts';
import { jsonOrText, millisecondsOrText, numberOrText } from './values.ts';
import styles from './inspector.module.css';

export interface FieldProps {
  path: Path;
  label: string;
  hint?: ReactNode;
  placeholder?: string;
  /** False hides the field, unless the file has a value or a problem there. */
  applies?: boolean;
}

interface FrameProps extends FieldProps {
  field: BoundField;
  group?: boolean;
  children: ReactNode;
}

/** The label in plain words, the YAML key beside it, and the field's problem below. */
export function Frame({ field, path, label, hint, applies = true, group, children }: FrameProps): ReactNode {
  const { name, value, problem } = field;
  if (!applies && value === undefined && !problem) return null;
  const warning = problem?.severity === 'warning' && <span className={styles.warning}>{problem.message}</span>;
  return (
    <div data-field={name}>
      <Field
        label={label}
        group={group}
        hint={warning || hint}
        error={problem?.severity === 'error' && problem.message}
        action={<code className={styles.key}>{path.at(-1)}</code>}
      >
        {children}
      </Field>
    </div>
  );
}

const textOf = (value: Json | undefined): string =>
  typeof value === 'object' ? (value === null ? '' : JSON.stringify(value)) : String(value ?? '');

interface TextFieldProps extends FieldProps, Pick<ComponentProps<typeof TextInput>, 'mono' | 'inputMode'> {
  /** Makes it a text area of at least this many lines. */
  rows?: number;
  /** An empty box is refused, not taken as removing the key. */
  required?: boolean;
  /** Turns what was typed into the value to write. */
  read?: (text: string) => Json;
  show?: (value: Json | undefined) => string;
  /** For a key whose change reaches further than the key. */
  write?: (text: string | undefined) => void;
}

interface Typed {
  text: string;
  /** How the value in the file shows. Once it shows otherwise, as after an undo, the typed text is out of date. */
  written: string;
  /** The value before the first keystroke. */
  original: Json | undefined;
  refusal?: string;
}

/**
 * Writes each keystroke to the file. While the text is no value that the key can take, the file has the value that it
 * had before, never the part that was typed on the way.
 */
export function TextField({
  rows,
  required,
  mono,
  inputMode,
  read,
  write,
  show = textOf,
  ...props
}: TextFieldProps): ReactNode {
  const field = useField(props.path);
  const saved = show(field.value);
  const [lastTyped, setTyped] = useState<Typed>();
  const typed = lastTyped?.written === saved ? lastTyped : undefined;
  useNoteHeldBack(props.label, typed?.refusal !== undefined);
  const control = {
    mono,
    inputMode,
    placeholder: props.placeholder,
    value: typed?.text ?? saved,
    onChange(text: string) {
      const value = text.trim() === '' ? (required ? '' : undefined) : read ? read(text) : text;
      const original = typed ? typed.original : field.value;
      write?.(value === undefined ? undefined : text);
      const refusal = write ? undefined : field.type(value);
      if (refusal) field.type(original);
      setTyped({ text, original, refusal, written: show(refusal ? original : value) });
    },
    // The box's own undo would be a second history beside the document's.
    onKeyDown(event: KeyboardEvent) {
      if (event.key === 'Escape' && typed?.refusal) setTyped(undefined);
      const direction = ['mod+shift+z', 'mod+y'].some((keys) => matchesKeys(event, keys))
        ? 'redo'
        : matchesKeys(event, 'mod+z') && 'undo';
      if (!direction) return;
      event.preventDefault();
      runCommand(`documents.${direction}`);
    },
    onBlur() {
      if (!typed?.refusal) setTyped(undefined);
      endUndoStep();
    },
  };
  return (
    <Frame
      field={typed?.refusal ? { ...field, problem: { severity: 'error', message: typed.refusal } } : field}
      {...props}
    >
      {rows ? <TextArea rows={rows} {...control} /> : <TextInput {...control} />}
    </Frame>
  );
}

export function NumberField(props: TextFieldProps): ReactNode {
  return <TextField inputMode="decimal" read={numberOrText} {...props} />;
}

export function TimeField(props: TextFieldProps): ReactNode {
  return <TextField read={millisecondsOrText} hint="In milliseconds, or as 30s or 2 min." {...props} />;
}

interface ChoiceFieldProps extends FieldProps {
  /** By label. `undefined` leaves the key out. */
  choices: Readonly<Record<string, Json | undefined>>;
}

export function ChoiceField({ choices, ...props }: ChoiceFieldProps): ReactNode {
  const field = useField(props.path);
  const entries = Object.entries(choices);
  const current = entries.find(([, value]) => textOf(value) === textOf(field.value)) ?? entries[0];
  return (
    <Frame field={field} {...props}>
      <Select value={current?.[0]} options={Object.keys(choices)} onChange={(label) => field.set(choices[label])} />
    </Frame>
  );
}

interface PickFieldProps extends FieldProps {
  options: readonly Option[];
  /** The label of the choice that leaves the key out. Without it, a value is required. */
  none?: string;
  allowCustom?: boolean;
}

export function PickField({ options, none, allowCustom, ...props }: PickFieldProps): ReactNode {
  const field = useField(props.path);
  return (
    <Frame field={field} {...props}>
      <Combobox
        value={textOf(field.value)}
        placeholder={none ?? props.placeholder}
        allowCustom={allowCustom}
        options={none ? [{ value: '', label: none }, ...options] : options}
        onChange={(value) => field.set(value || undefined)}
      />
    </Frame>
  );
}

export function MetadataField({ path }: { path: Path }): ReactNode {
  return (
    <TextField
      path={[...path, 'metadata']}
      label="Data for other tools"
      hint="A JSON object. It never affects a session."
      rows={1}
      mono
      read={jsonOrText}
      show={(value) => (isObject(value) ? JSON.stringify(value, null, 1).replaceAll(/\n */g, ' ') : '')}
    />
  );
}

/** Fields side by side. */
export function Columns({ children }: { children: ReactNode }): ReactNode {
  return <div className={styles.columns}>{children}</div>;
}
