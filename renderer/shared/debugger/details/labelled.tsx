import type { ReactNode } from 'react';
import type { Json } from '#core/domain/basics/json.ts';
import { Code, JsonView } from '../../controls/code.tsx';
import { Stack } from '../../controls/layout.tsx';
import styles from '../debugger.module.css';

const MAX_HEIGHT = 260;

export function Labelled({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <Stack gap={1} role="group" aria-label={label}>
      <span className={styles.label}>{label}</span>
      {children}
    </Stack>
  );
}

/** A text as it is, with its line breaks, and anything else as JSON. */
export function Value({ value }: { value: Json }): ReactNode {
  return typeof value === 'string' && value !== '' ? (
    <Code maxHeight={MAX_HEIGHT}>{value}</Code>
  ) : (
    <JsonView maxHeight={MAX_HEIGHT} value={value} />
  );
}

/** Nothing is shown for a value that is absent. */
export function LabelledValue({ label, value }: { label: string; value: Json | undefined }): ReactNode {
  return (
    value !== undefined && (
      <Labelled label={label}>
        <Value value={value} />
      </Labelled>
    )
  );
}
