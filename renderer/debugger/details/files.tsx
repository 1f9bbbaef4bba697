import { FileText } from 'lucide-react';
import { type ReactNode, useMemo, useState } from 'react';
import type { Evidence } from '#core/session/parks.ts';
import type { Session } from '#core/session/session.ts';
import { useQuery } from '../../api/hooks.ts';
import { Dialog } from '../../controls/dialog.tsx';
import { formatBytes } from '../../controls/format.ts';
import { Muted } from '../../controls/layout.tsx';
import { QueryView } from '../../controls/states.tsx';
import { FilePreview } from '../../inbox/file-preview.tsx';
import styles from '../debugger.module.css';

const MAX_SHOWN_BYTES = 10_000_000;

/** The session's own files, as they were at the chosen step. */
export function Files({ session }: { session: Session }): ReactNode {
  const files = [...session.files].flatMap(([path, version]) => (version ? { path, ...version } : []));
  const changed = [...session.mountFilesChanged];
  return (
    <>
      {files.length === 0 ? (
        <Muted>The session has no files at this step.</Muted>
      ) : (
        <FileList files={files.toSorted((a, b) => a.path.localeCompare(b.path))} />
      )}
      {changed.length > 0 && (
        <Muted>It has also changed files in mounts, which show no history: {changed.join(', ')}.</Muted>
      )}
    </>
  );
}

/** Files by their hash, each of which opens. One with no hash is missing. */
export function FileList({ files }: { files: readonly Evidence[] }): ReactNode {
  const [opened, setOpened] = useState<Evidence>();
  return (
    <>
      <ul className={styles.items} aria-label="Files">
        {files.map((file) => (
          <li key={file.path}>
            <FileText size={14} />
            <button type="button" className={styles.item} disabled={!file.hash} onClick={() => setOpened(file)}>
              {file.path}
            </button>
            <Muted>{file.bytes === undefined ? 'not there' : formatBytes(file.bytes)}</Muted>
          </li>
        ))}
      </ul>
      {opened?.hash && (
        <Dialog title={opened.path} size="lg" onClose={() => setOpened(undefined)}>
          <Content {...opened} hash={opened.hash} />
        </Dialog>
      )}
    </>
  );
}

function Content({ path, hash, bytes = 0 }: Evidence & { hash: string }): ReactNode {
  const content = useQuery('debug.content', { hash, maxBytes: MAX_SHOWN_BYTES });
  const shown = useMemo(() => Uint8Array.fromBase64(content.data?.base64 ?? ''), [content.data]);
  const isPartial = bytes > MAX_SHOWN_BYTES;
  return (
    <>
      {isPartial && <Muted>Only the first {formatBytes(MAX_SHOWN_BYTES)} is shown.</Muted>}
      <QueryView query={content}>{() => <FilePreview path={path} bytes={shown} isPartial={isPartial} />}</QueryView>
    </>
  );
}
