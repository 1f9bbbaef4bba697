import { X } from 'lucide-react';
import { Dialog as Primitive } from 'radix-ui';
import { type ReactNode, type SubmitEvent, useRef } from 'react';
import { Button } from './button.tsx';
import styles from './dialog.module.css';

interface DialogProps {
  /** Leave it out to show the dialog for as long as it is mounted. */
  open?: boolean;
  onClose: () => void;
  title: string;
  description?: ReactNode;
  /** 420, 560, 800 and 1100 pixels wide. */
  size?: 'sm' | 'md' | 'lg' | 'xl';
  /** The buttons, the main one last. */
  footer?: ReactNode;
  /** Makes the dialog a form, sent by Enter or a `type="submit"` button. */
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
  return (
    <Modal
      open={open}
      onClose={onClose}
      role={role}
      data-size={size}
      // A stray click must not throw away what was typed.
      onInteractOutside={(event) => onSubmit && event.preventDefault()}
      {...(!description && { 'aria-describedby': undefined })}
    >
      <Frame className={styles.frame} {...(onSubmit && { onSubmit: submit, noValidate: true })}>
        <div className={styles.header}>
          <Primitive.Title>{title}</Primitive.Title>
          {description && <Primitive.Description>{description}</Primitive.Description>}
        </div>
        {children && <div className={styles.body}>{children}</div>}
        {footer && <div className={styles.footer}>{footer}</div>}
        <Button variant="ghost" size="sm" icon={X} aria-label="Close" className={styles.close} onClick={onClose} />
      </Frame>
    </Modal>
  );
}

/** The bare panel over a backdrop. On closing, focus returns to where it was. */
export function Modal({
  open,
  onClose,
  ...props
}: Primitive.DialogContentProps & { open: boolean; onClose: () => void }): ReactNode {
  const opener = useRef<Element>(null);
  return (
    <Primitive.Root open={open} onOpenChange={onClose}>
      <Primitive.Portal>
        <Primitive.Overlay className={styles.backdrop} />
        <Primitive.Content
          className={styles.dialog}
          onOpenAutoFocus={() => (opener.current = document.activeElement)}
          onCloseAutoFocus={(event) => {
            event.preventDefault();
            if (document.activeElement === document.body && opener.current instanceof HTMLElement)
              opener.current.focus();
          }}
          {...props}
        />
      </Primitive.Portal>
    </Primitive.Root>
  );
}
