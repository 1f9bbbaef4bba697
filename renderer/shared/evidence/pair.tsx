import type { ReactNode } from 'react';
import { Muted, Stack } from '../controls/layout.tsx';
import styles from './preview.module.css';

/** Two versions side by side. */
export function Pair({ before, after }: { before: ReactNode; after: ReactNode }): ReactNode {
  return (
    <div className={styles.pair}>
      {Object.entries({ Before: before, Now: after }).map(([label, version]) => (
        <Stack key={label} gap={2} role="group" aria-label={label}>
          <Muted>{label}</Muted>
          {version}
        </Stack>
      ))}
    </div>
  );
}
