import type { ReactNode } from 'react';
import styles from './badge.module.css';
import { keyLabels } from './keys.ts';

/** A shortcut such as `mod+k`, in this system's symbols. */
export function Kbd({ keys }: { keys: string }): ReactNode {
  return (
    <span className={styles.keys}>
      {keyLabels(keys).map((label) => (
        <kbd key={label}>{label}</kbd>
      ))}
    </span>
  );
}
