import type { ReactNode } from 'react';
import { keyLabels } from './keys.ts';
import styles from './badge.module.css';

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
