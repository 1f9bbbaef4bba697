import { Tooltip as Primitive } from 'radix-ui';
import type { ReactElement, ReactNode } from 'react';
import { Kbd } from './kbd.tsx';
import styles from './overlay.module.css';

interface TooltipProps {
  content: ReactNode;
  keys?: string;
  side?: 'top' | 'right' | 'bottom' | 'left';
  children: ReactElement;
}

export function Tooltip({ content, keys, side = 'bottom', children }: TooltipProps): ReactNode {
  return (
    <Primitive.Root>
      {/* A dialog that moves focus onto its first button must not open that button's tooltip. */}
      <Primitive.Trigger
        asChild
        onFocus={(event) => event.currentTarget.closest('[role=dialog]') && event.preventDefault()}
      >
        {children}
      </Primitive.Trigger>
      <Primitive.Portal>
        <Primitive.Content className={styles.tooltip} side={side} sideOffset={6} collisionPadding={8}>
          {content}
          {keys && <Kbd keys={keys} />}
        </Primitive.Content>
      </Primitive.Portal>
    </Primitive.Root>
  );
}
