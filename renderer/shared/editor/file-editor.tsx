import { type ReactNode, useMemo } from 'react';
import { deferred } from '../controls/deferred.tsx';
import { Banner, ErrorState, Loading } from '../controls/states.tsx';
import { useStores } from '../documents/current.ts';
import { isDirty, isMissing } from '../documents/documents.ts';
import { useDocument } from '../documents/hooks.ts';
import type { MonacoViewProps } from './monaco-view.tsx';
import styles from './editor.module.css';

const MonacoView = deferred<MonacoViewProps>(
  async () => (await import('./monaco-view.tsx')).MonacoView,
  () => <Loading />,
);

/** Opens a file, and shows it in Monaco once both have loaded. It fills its parent. */
export function FileEditor({ path, diagnostics, ...props }: MonacoViewProps): ReactNode {
  const { documents } = useStores();
  const file = useDocument(path);
  const own = useMemo(() => diagnostics?.filter((diagnostic) => diagnostic.file === path), [diagnostics, path]);
  if (!file) return <Loading />;
  if (file.error && !isDirty(file)) {
    return (
      <ErrorState
        title="This file cannot be edited here"
        error={file.error}
        onRetry={() => void documents.refresh(path)}
      />
    );
  }
  return (
    <div className={styles.editor}>
      {isMissing(file) && (
        <Banner flush tone="neutral">
          {path} does not exist yet. Type here and save to create it.
        </Banner>
      )}
      <MonacoView key={path} path={path} diagnostics={own} {...props} />
    </div>
  );
}
