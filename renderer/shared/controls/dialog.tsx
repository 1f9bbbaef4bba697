import { X } from 'lucide-react';
import { Dialog as Primitive } from 'radix-ui';
import { type ComponentProps, type KeyboardEvent, type ReactNode, type SubmitEvent, useState } from 'react';
import { Button } from './button.tsx';
import { matchesKeys } from './keys.ts';
import styles from './dialog.module.css';

interface DialogProps {
  /** Leave it out to show the dialog for as long as it is mounted. */
  open?: boolean;
  onClose: () => void;
  title: string;
  description?: ReactNode;
  /** 420, 560, 800 and 1100 pixels wide. */
  size?: 'sm' | 'md' | 'lg' | 'xl';
  /** The main button, which comes after Cancel. In a form, it sends that. */
  action?: ComponentProps<typeof Button> & { label: string };
  /** Any other buttons. They come before `action`. */
  footer?: ReactNode;
  /** Makes the dialog a form, sent by Enter, Mod+Enter or a `type="submit"` button. */
  onSubmit?: () => void;
  role?: 'dialog' | 'alertdialog';
  children?: ReactNode;
}

export function Dialog({
  open = true,
  onClose,
  title,
  description,
  size = 'md',
  action,
  footer,
  onSubmit,
  role = 'dialog',
  children,
}: DialogProps): ReactNode {
  const Frame = onSubmit ? 'form' : 'div';
  const submit = (event: SubmitEvent): void => {
    event.preventDefault();
    // React would carry it through the portal to a form underneath.
    event.stopPropagation();
    onSubmit?.();
  };
  if (!open) return null;
  return (
    <Modal
      onClose={onClose}
      role={role}
      data-size={size}
      // A stray click must not throw away what was typed.
      onInteractOutside={(event) => onSubmit && event.preventDefault()}
      {...(!description && { 'aria-describedby': undefined })}
    >
      <Frame className={styles.frame} {...(onSubmit && { onSubmit: submit, onKeyDown: pressSubmit, noValidate: true })}>
        <div className={styles.header}>
          <Primitive.Title>{title}</Primitive.Title>
          {description && <Primitive.Description>{description}</Primitive.Description>}
        </div>
        {children && <div className={styles.body}>{children}</div>}
        {(footer || action) && (
          <div className={styles.footer}>
            {footer}
            {action && <Button onClick={onClose}>Cancel</Button>}
            {action && <MainButton type={onSubmit ? 'submit' : 'button'} {...action} />}
          </div>
        )}
        <Button variant="ghost" size="sm" icon={X} aria-label="Close" className={styles.close} onClick={onClose} />
      </Frame>
    </Modal>
  );
}

function MainButton({ label, ...props }: NonNullable<DialogProps['action']>): ReactNode {
  return (
    <Button variant="primary" {...props}>
      {label}
    </Button>
  );
}

/** Mod+Enter presses the main button from anywhere in the form, but not from a list that has opened over it. */
function pressSubmit(event: KeyboardEvent<HTMLElement>): void {
  const form = event.currentTarget;
  if (!matchesKeys(event, 'mod+enter') || !form.contains(event.target as Node)) return;
  event.preventDefault();
  event.stopPropagation();
  // After the field has handed over what was typed.
  queueMicrotask(() => form.querySelector<HTMLElement>('[type=submit]')?.click());
}

type ModalProps = Primitive.DialogContentProps & { onClose: () => void };

/** The bare panel over a backdrop, shown while it is mounted. On closing, focus returns to where it was. */
export function Modal({ onClose, ...props }: ModalProps): ReactNode {
  const [opener] = useState(document.activeElement);
  return (
    <Primitive.Root open onOpenChange={onClose}>
      <Primitive.Portal>
        <Primitive.Overlay className={styles.backdrop} />
        <Primitive.Content
          className={styles.dialog}
          onOpenAutoFocus={focusPanelOverText}
          onCloseAutoFocus={(event) => {
            event.preventDefault();
            if (document.activeElement === document.body && opener instanceof HTMLElement) opener.focus();
          }}
          {...props}
        />
      </Primitive.Portal>
    </Primitive.Root>
  );
}

/** Focus goes to the first control. Text that is focusable only so that it can scroll is no control. */
function focusPanelOverText(event: Event): void {
  const panel = event.target as HTMLElement;
  if (
    !panel.querySelector('button, input, textarea, select, [tabindex="0"]')?.matches('pre, [role=group], [role=region]')
  )
    return;
  event.preventDefault();
  panel.focus();
}
