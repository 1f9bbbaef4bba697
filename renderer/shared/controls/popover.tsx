import { Popover as Primitive } from 'radix-ui';
import type { ReactElement, ReactNode } from 'react';
import { classes } from './classes.ts';
import styles from './overlay.module.css';

interface PopoverProps extends Pick<Primitive.PopoverContentProps, 'side' | 'align' | 'className' | 'children'> {
  /** The panel's accessible name. */
  label: string;
  trigger: ReactElement;
  open?: boolean;
  onOpenChange?: (open: boolean) => void;
}

export function Popover({ label, trigger, open, onOpenChange, className, ...props }: PopoverProps): ReactNode {
  return (
    <Primitive.Root open={open} onOpenChange={onOpenChange}>
      <Primitive.Trigger asChild>{trigger}</Primitive.Trigger>
      <Primitive.Portal>
        <Primitive.Content
          aria-label={label}
          align="start"
          sideOffset={4}
          collisionPadding={8}
          className={classes(styles.floating, styles.popover, className)}
          // A dialog underneath locks scrolling outside itself, which would take in this panel.
          onWheel={(event) => event.stopPropagation()}
          {...props}
        />
      </Primitive.Portal>
    </Primitive.Root>
  );
}
