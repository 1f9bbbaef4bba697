import type { LucideIcon } from 'lucide-react';
import { Tabs as Primitive } from 'radix-ui';
import type { ReactNode } from 'react';
import styles from './tabs.module.css';

interface TabsProps<Value extends string> {
  label: string;
  value: Value;
  onChange: (value: Value) => void;
  /** `detail` follows the label: a count, or a mark for unsaved changes. */
  tabs: readonly { value: Value; label: string; icon?: LucideIcon; detail?: ReactNode }[];
  /** At the right of the tab bar. */
  actions?: ReactNode;
  /** The chosen tab's content. It fills the rest of the pane. */
  children?: ReactNode;
}

export function Tabs<Value extends string>({
  label,
  value,
  onChange,
  tabs,
  actions,
  children,
}: TabsProps<Value>): ReactNode {
  return (
    <Primitive.Root className={styles.tabs} value={value} onValueChange={(next) => onChange(next as Value)}>
      <div className={styles.bar}>
        <Primitive.List className={styles.list} aria-label={label}>
          {tabs.map(({ icon: Icon, ...tab }) => (
            <Primitive.Trigger key={tab.value} className={styles.tab} value={tab.value}>
              {Icon && <Icon size={14} />}
              {tab.label} {tab.detail}
            </Primitive.Trigger>
          ))}
        </Primitive.List>
        {actions}
      </div>
      <Primitive.Content className={styles.content} value={value} tabIndex={-1}>
        {children}
      </Primitive.Content>
    </Primitive.Root>
  );
}
