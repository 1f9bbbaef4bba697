import type { ComponentProps, ReactNode } from 'react';
import { classes } from './classes.ts';
import { useFieldProps } from './field.tsx';
import styles from './input.module.css';

/** A choice. A bare string is its own label. */
export type Option<Value extends string = string> = Value | FullOption<Value>;

interface FullOption<Value extends string> {
  value: Value;
  label?: string;
  /** Shown by `Combobox`. */
  description?: string;
  disabled?: boolean;
}

export function fullOption<Value extends string>(option: Option<Value>): FullOption<Value> & { label: string } {
  return typeof option === 'string'
    ? { value: option, label: option }
    : { ...option, label: option.label ?? option.value };
}

interface SelectProps<Value extends string> extends Omit<ComponentProps<'select'>, 'value' | 'onChange'> {
  value: Value | undefined;
  onChange: (value: Value) => void;
  /** To let the user choose nothing, offer an option whose value is `''`. */
  options: readonly Option<Value>[];
  placeholder?: string;
}

/** One of a few choices. It is a real `<select>`. */
export function Select<Value extends string>({
  value,
  onChange,
  options,
  placeholder = 'Choose…',
  className,
  ...props
}: SelectProps<Value>): ReactNode {
  const choices = options.map(fullOption);
  const current = value ?? '';
  return (
    <select
      {...useFieldProps()}
      {...props}
      className={classes(styles.input, styles.select, className)}
      value={current}
      onChange={(event) => onChange(event.target.value as Value)}
    >
      {!choices.some((choice) => choice.value === current) && (
        <option value={current} disabled hidden>
          {current || placeholder}
        </option>
      )}
      {choices.map((choice) => (
        <option key={choice.value} value={choice.value} disabled={choice.disabled}>
          {choice.label}
        </option>
      ))}
    </select>
  );
}
