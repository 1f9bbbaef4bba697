import { Check, Copy, type LucideIcon } from 'lucide-react';
import { type ComponentProps, type ReactNode, useState } from 'react';
import { Spinner } from './badge.tsx';
import { classes } from './classes.ts';
import { Kbd } from './kbd.tsx';
import { Tooltip } from './tooltip.tsx';
import styles from './button.module.css';

interface ButtonProps extends ComponentProps<'button'> {
  /** At most one `primary` in view at a time. */
  variant?: 'primary' | 'secondary' | 'ghost' | 'danger';
  size?: 'sm' | 'md' | 'lg';
  icon?: LucideIcon;
  /** Shows a spinner and ignores clicks, but keeps the focus. */
  busy?: boolean;
  /** The shortcut to show. `useCommand` binds it. */
  keys?: string;
}

export function Button({
  variant = 'secondary',
  size = 'md',
  icon: Icon,
  busy,
  keys,
  className,
  children,
  onClick,
  ...props
}: ButtonProps): ReactNode {
  return (
    <button
      type="button"
      className={classes(styles.button, styles[variant], styles[size], className)}
      aria-busy={busy || undefined}
      onClick={busy ? (event) => event.preventDefault() : onClick}
      {...props}
    >
      {busy ? <Spinner /> : Icon && <Icon size={14} />}
      {children}
      {keys && (
        <span aria-hidden className={styles.shortcut}>
          <Kbd keys={keys} />
        </span>
      )}
    </button>
  );
}

interface IconButtonProps extends Omit<ButtonProps, 'children'> {
  icon: LucideIcon;
  /** Its accessible name and tooltip. */
  label: string;
  /** Makes it a toggle. */
  pressed?: boolean;
}

export function IconButton({ label, keys, pressed, className, ...props }: IconButtonProps): ReactNode {
  return (
    <Tooltip content={label} keys={keys}>
      <Button
        variant="ghost"
        aria-label={label}
        aria-pressed={pressed}
        className={classes(styles.square, className)}
        {...props}
      />
    </Tooltip>
  );
}

export function CopyButton({ text, label = 'Copy' }: { text: string; label?: string }): ReactNode {
  const [copied, setCopied] = useState(false);
  return (
    <IconButton
      size="sm"
      icon={copied ? Check : Copy}
      label={copied ? 'Copied' : label}
      onClick={() => void navigator.clipboard.writeText(text).then(() => setCopied(true))}
      onBlur={() => setCopied(false)}
    />
  );
}
