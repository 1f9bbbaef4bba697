import { type AriaAttributes, createContext, type ReactNode, use, useId } from 'react';
import styles from './input.module.css';

type ControlProps = AriaAttributes & { id?: string };

const FieldContext = createContext<ControlProps>({});

/** The props that tie a control to the label, hint and error of the `Field` around it. */
export function useFieldProps(): ControlProps {
  return use(FieldContext);
}

interface FieldProps {
  label: ReactNode;
  hint?: ReactNode;
  error?: ReactNode;
  required?: boolean;
  /** At the right of the label, such as a button that resets the value. */
  action?: ReactNode;
  /** The children are several controls, each with a label of its own. */
  group?: boolean;
  children: ReactNode;
}

/** A label, hint and error around one control, which finds them by itself. */
export function Field({ label, hint, error, required, action, group, children }: FieldProps): ReactNode {
  const id = useId();
  const describedBy = [hint && `${id}hint`, error && `${id}error`].filter(Boolean).join(' ') || undefined;
  const control: ControlProps = {
    id,
    'aria-describedby': describedBy,
    'aria-invalid': error ? true : undefined,
    'aria-required': required || undefined,
  };
  const Label = group ? 'span' : 'label';
  return (
    <div
      className={styles.field}
      {...(group && { role: 'group', 'aria-labelledby': `${id}label`, 'aria-describedby': describedBy })}
    >
      <div className={styles.heading}>
        <Label id={`${id}label`} htmlFor={group ? undefined : id}>
          {label}
        </Label>
        {required && <span className={styles.required}>Required</span>}
        {action && <span className={styles.action}>{action}</span>}
      </div>
      <FieldContext value={group ? {} : control}>{children}</FieldContext>
      {hint && (
        <p id={`${id}hint`} className={styles.hint}>
          {hint}
        </p>
      )}
      {error && (
        <p id={`${id}error`} role="alert" className={styles.error}>
          {error}
        </p>
      )}
    </div>
  );
}
