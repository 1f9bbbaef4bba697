import type { ReactNode } from 'react';
import type { Diagnostic } from '#core/domain/workflow/diagnostics.ts';
import { FileEditor } from './file-editor.tsx';
import styles from './editor.module.css';

interface CodeEditorProps {
  /** Relative to the workspace. */
  path: string;
  /** Those of other files are ignored. */
  diagnostics?: readonly Diagnostic[];
  /** In pixels, with a border, as in a form. Without it the editor fills a pane. */
  height?: number;
}

/** Edits any one text file. Mount `DocumentBanners` in the same view, for Save, Undo and changes on disk. */
export function CodeEditor({ height, ...props }: CodeEditorProps): ReactNode {
  if (height === undefined) return <FileEditor {...props} />;
  return (
    <div className={styles.boxed} style={{ height }}>
      <FileEditor {...props} />
    </div>
  );
}
