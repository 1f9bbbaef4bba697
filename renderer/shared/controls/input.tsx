import { Search } from 'lucide-react';
import { type ChangeEvent, type ComponentProps, type KeyboardEvent, type ReactNode, useState } from 'react';
import { classes } from './classes.ts';
import { useFieldProps } from './field.tsx';
import styles from './input.module.css';

interface ValueProps<Value> {
  value: Value;
  /** On each keystroke. */
  onChange?: (value: Value) => void;
  /** On blur or Enter, when the value differs; Escape drops the edit. For edits that should be one undo step. */
  onCommit?: (value: Value) => void;
}

type TextProps<Tag extends 'input' | 'textarea'> = Omit<ComponentProps<Tag>, 'value' | 'onChange'> &
  ValueProps<string> & { mono?: boolean };

type TextElement = HTMLInputElement & HTMLTextAreaElement;

/** Enter, or a command that saves, runs or leaves the view, which takes in the edit that is still being typed. */
export function endsTyping({ key, metaKey, ctrlKey, altKey, target, nativeEvent }: KeyboardEvent): boolean {
  const mod = metaKey || ctrlKey;
  if (nativeEvent.isComposing) return false;
  return key === 'Enter' ? mod || target instanceof HTMLInputElement : mod && !altKey && /^[^acvxyz]$/i.test(key);
}

function useText<Tag extends 'input' | 'textarea'>(tag: Tag, all: TextProps<Tag>): ComponentProps<Tag> {
  const { value, onChange, onCommit, mono, className, ...props } = all as TextProps<'input'>;
  const [draft, setDraft] = useState<string>();
  const commit = (): void => {
    if (draft !== undefined && draft !== value) onCommit?.(draft);
    setDraft(undefined);
  };
  const element: ComponentProps<'input'> = {
    ...useFieldProps(),
    spellCheck: tag === 'textarea' && !mono,
    autoComplete: 'off',
    ...props,
    className: classes(styles.input, mono && styles.mono, className),
    value: draft ?? value,
    onChange(event: ChangeEvent<TextElement>) {
      if (onCommit) setDraft(event.target.value);
      onChange?.(event.target.value);
    },
    onBlur(event) {
      commit();
      props.onBlur?.(event);
    },
    onKeyDown(event: KeyboardEvent<TextElement>) {
      if (event.nativeEvent.isComposing) return;
      if (endsTyping(event)) commit();
      if (event.key === 'Escape') setDraft(undefined);
      props.onKeyDown?.(event);
    },
  };
  return element as ComponentProps<Tag>;
}

export function TextInput(props: TextProps<'input'>): ReactNode {
  return <input {...useText('input', props)} />;
}

/** Grows with its text, from `rows` lines. */
export function TextArea({ rows = 3, style, ...props }: TextProps<'textarea'>): ReactNode {
  return <textarea {...useText('textarea', props)} style={{ minHeight: `calc(${rows}lh + 10px)`, ...style }} />;
}

type NumberInputProps = Omit<ComponentProps<'input'>, 'value' | 'onChange'> & ValueProps<number | undefined>;

/** An empty box is `undefined`, never zero. */
export function NumberInput({ value, onChange, onCommit, ...props }: NumberInputProps): ReactNode {
  const numberOf = (text: string): number | undefined => (text === '' ? undefined : Number(text));
  return (
    <TextInput
      type="number"
      step="any"
      {...props}
      value={String(value ?? '')}
      onChange={(text) => onChange?.(numberOf(text))}
      // Always given, so that text such as "1.0" stays as typed until the box is left.
      onCommit={(text) => onCommit?.(numberOf(text))}
      // The browser goes on showing text such as "1e", though it reports an empty box.
      onBlur={({ target }) => target.validity.badInput && (target.value = '')}
    />
  );
}

/** `label` is its accessible name and its placeholder. */
export function SearchInput({ label, className, ...props }: TextProps<'input'> & { label: string }): ReactNode {
  return (
    <div className={classes(styles.search, className)}>
      <Search size={14} />
      <TextInput type="search" aria-label={label} placeholder={label} {...props} />
    </div>
  );
}
