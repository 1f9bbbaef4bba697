import type { ReactNode } from 'react';
import type { TomlDiagnostic } from '#core/domain/basics/toml.ts';
import { useTextPane } from '#renderer/shared/documents/text-pane.ts';
import { navigate } from '#renderer/shared/navigation/route.ts';
import { ShortList } from '#renderer/shared/verification/parts.tsx';
import { declarationHref } from '#renderer/shared/verification/routes.ts';
import { StateIcon } from '#renderer/shared/verification/words.tsx';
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
