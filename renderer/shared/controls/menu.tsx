import { Check, type LucideIcon } from 'lucide-react';
import { ContextMenu as ContextPrimitive, DropdownMenu } from 'radix-ui';
import type { ReactElement, ReactNode } from 'react';
import { classes } from './classes.ts';
import { Kbd } from './kbd.tsx';
import styles from './overlay.module.css';

interface MenuAction {
  label: string;
  onSelect: () => void;
  description?: string;
  icon?: LucideIcon;
  keys?: string;
  checked?: boolean;
  danger?: boolean;
  disabled?: boolean;
}

/** `false` and `undefined` are left out, so an entry can be written `condition && {…}`. */
export type MenuItem = MenuAction | 'separator' | { heading: string } | false | undefined;

function entries(items: readonly MenuItem[], Kit: typeof DropdownMenu | typeof ContextPrimitive): ReactNode {
  return items.map((item, index) => {
    if (!item) return null;
    if (item === 'separator') return <Kit.Separator key={index} className={styles.separator} />;
    if ('heading' in item) {
      return (
        <Kit.Label key={index} className={styles.heading}>
          {item.heading}
        </Kit.Label>
      );
    }
    return (
      <Kit.Item
        key={index}
        className={classes(styles.item, item.danger && styles.danger)}
        disabled={item.disabled}
        onSelect={() => item.onSelect()}
        {...(item.checked !== undefined && { role: 'menuitemcheckbox', 'aria-checked': item.checked })}
      >
        {item.icon && <item.icon size={14} />}
        <span className={styles.itemText}>
          {item.label}
          {item.description && <small>{item.description}</small>}
        </span>
        {item.checked && <Check size={14} />}
        {item.keys && (
          <span aria-hidden className={styles.shortcut}>
            <Kbd keys={item.keys} />
          </span>
        )}
      </Kit.Item>
    );
  });
}

interface MenuProps extends Pick<DropdownMenu.DropdownMenuContentProps, 'side' | 'align'> {
  trigger: ReactElement;
  items: readonly MenuItem[];
}

export function Menu({ trigger, items, ...placement }: MenuProps): ReactNode {
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger asChild>{trigger}</DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content
          className={classes(styles.floating, styles.menu)}
          align="start"
          sideOffset={4}
          collisionPadding={8}
          {...placement}
        >
          {entries(items, DropdownMenu)}
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}

/** Opens on a right click in its child, which must pass props and ref to a DOM element. */
export function ContextMenu({ items, children }: { items: readonly MenuItem[]; children: ReactElement }): ReactNode {
  return (
    <ContextPrimitive.Root modal={false}>
      <ContextPrimitive.Trigger asChild>{children}</ContextPrimitive.Trigger>
      <ContextPrimitive.Portal>
        <ContextPrimitive.Content className={classes(styles.floating, styles.menu)} collisionPadding={8}>
          {entries(items, ContextPrimitive)}
        </ContextPrimitive.Content>
      </ContextPrimitive.Portal>
    </ContextPrimitive.Root>
  );
}
