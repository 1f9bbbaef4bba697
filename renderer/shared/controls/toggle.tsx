import { Check, type LucideIcon, Minus } from 'lucide-react';
import { Checkbox as CheckboxPrimitive, RadioGroup, Switch as SwitchPrimitive } from 'radix-ui';
import { type ReactNode, useId } from 'react';
import styles from './toggle.module.css';

interface ToggleProps<Checked> {
  label: string;
  /** Keeps the label for screen readers only, as in a table row. */
  hideLabel?: boolean;
  hint?: ReactNode;
  checked: Checked;
  onChange: (checked: boolean) => void;
  disabled?: boolean;
}

function useLabelled({ label, hideLabel, hint, disabled, onChange }: ToggleProps<unknown>) {
  const id = useId();
  const text = !hideLabel && (
    <span className={styles.text}>
      <label htmlFor={id}>{label}</label>
      {hint && <small id={`${id}hint`}>{hint}</small>}
    </span>
  );
  const control = {
    id,
    disabled,
    'aria-label': hideLabel ? label : undefined,
    'aria-describedby': hint ? `${id}hint` : undefined,
    onCheckedChange: (checked: unknown) => onChange(checked === true),
  };
  return { text, control };
}

export function Checkbox(props: ToggleProps<boolean | 'indeterminate'>): ReactNode {
  const { text, control } = useLabelled(props);
  const Mark = props.checked === 'indeterminate' ? Minus : Check;
  return (
    <span className={styles.labelled}>
      <CheckboxPrimitive.Root className={styles.checkbox} checked={props.checked} {...control}>
        {props.checked && <Mark size={12} strokeWidth={3} />}
      </CheckboxPrimitive.Root>
      {text}
    </span>
  );
}

/** For a setting that takes effect at once. */
export function Switch(props: ToggleProps<boolean>): ReactNode {
  const { text, control } = useLabelled(props);
  return (
    <span className={styles.labelled}>
      <SwitchPrimitive.Root className={styles.switch} checked={props.checked} {...control} />
      {text}
    </span>
  );
}

interface SegmentedControlProps<Value extends string> {
  label: string;
  value: Value | undefined;
  onChange: (value: Value) => void;
  options: readonly { value: Value; label: string; icon?: LucideIcon }[];
}

/** One of two to five choices, all in view. Each is a `radio`. */
export function SegmentedControl<Value extends string>({
  label,
  value,
  onChange,
  options,
}: SegmentedControlProps<Value>): ReactNode {
  return (
    <RadioGroup.Root
      className={styles.segments}
      aria-label={label}
      value={value ?? ''}
      onValueChange={(next) => onChange(next as Value)}
    >
      {options.map(({ icon: Icon, ...option }) => (
        <RadioGroup.Item key={option.value} value={option.value}>
          {Icon && <Icon size={14} />}
          {option.label}
        </RadioGroup.Item>
      ))}
    </RadioGroup.Root>
  );
}
