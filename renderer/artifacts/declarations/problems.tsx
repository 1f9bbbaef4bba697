import type { ReactNode } from 'react';
import type { TomlDiagnostic } from '#core/pure/toml.ts';
import { useTextPane } from '../../documents/text-pane.ts';
import { navigate } from '../../shell/route.ts';
import { ShortList } from '../parts.tsx';
import { declarationHref } from '../routes.ts';
import { StateIcon } from '../words.tsx';
import styles from './declarations.module.css';

/** Faults in declarations. Each opens its file at its line. */
export function Problems({ diagnostics }: { diagnostics: readonly TomlDiagnostic[] }): ReactNode {
  function open({ file, line }: TomlDiagnostic): void {
    navigate(declarationHref(file));
    useTextPane.setState({ target: { file, place: line } });
  }
  return (
    <ShortList items={diagnostics} first={20}>
      {(diagnostic) => (
        <button type="button" className={styles.problem} onClick={() => open(diagnostic)}>
          <StateIcon state="ERROR" />
          <span>{diagnostic.message}</span>
          <code>
            {diagnostic.file}:{diagnostic.line}:{diagnostic.column} {diagnostic.path}
          </code>
        </button>
      )}
    </ShortList>
  );
}
