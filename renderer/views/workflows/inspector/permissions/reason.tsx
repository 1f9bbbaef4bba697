import type { ReactNode } from 'react';
import type { Cause } from '#core/domain/kernel/policy.ts';
import { selectField } from '#renderer/shared/documents/actions.ts';
import styles from './permissions.module.css';

/** The kernel's reason as a sentence, with a way to the setting behind it. */
export function Reason({ reason, workflow, field }: Cause): ReactNode {
  return (
    <p className={styles.reason}>
      {reason.charAt(0).toUpperCase() + reason.slice(1)}.{' '}
      {workflow !== undefined && field !== undefined && (
        <button type="button" onClick={() => selectField(workflow, field)}>
          Show setting
        </button>
      )}
    </p>
  );
}
