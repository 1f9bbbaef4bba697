import { Download, FileText } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { zoneOf } from '#core/domain/resources/paths.ts';
import type { EventOf } from '#core/domain/session/events.ts';
import { MAX_FILE_BYTES } from '#core/domain/session/limits.ts';
import type { Evidence } from '#core/domain/session/parks.ts';
import type { Session } from '#core/domain/session/session.ts';
import { useAction } from '../../api/hooks.ts';
import { IconButton } from '../../controls/button.tsx';
import { Dialog } from '../../controls/dialog.tsx';
import { download } from '../../controls/download.ts';
import { formatBytes } from '../../controls/format.ts';
import { Muted } from '../../controls/layout.tsx';
import { QueryView } from '../../controls/states.tsx';
import { toast } from '../../controls/toast.tsx';
import { readContent, type Stored, useContent } from '../../evidence/content.ts';
import { DocumentPreview, FilePreview } from '../../evidence/file-preview.tsx';
import { formatOf, nameOf } from '../../evidence/formats.ts';
import { useWorkspace } from '../../navigation/workspace.ts';
import styles from '../debugger.module.css';

const MAX_SHOWN_BYTES = 10_000_000;

function filesOf({ files }: Session): Evidence[] {
  return [...files]
    .flatMap(([path, version]) => (version ? { path, ...version } : []))
    .toSorted((a, b) => a.path.localeCompare(b.path));
}

/** The session's own files, as they were at the chosen step. */
export function Files({ session }: { session: Session }): ReactNode {
  const files = filesOf(session);
  const changed = [...session.mountFilesChanged];
  return (
    <>
      {files.length === 0 ? <Muted>The session has no files at this step.</Muted> : <FileList files={files} />}
      {changed.length > 0 && (
        <Muted>It has also changed files in mounts, which show no history: {changed.join(', ')}.</Muted>
      )}
    </>
  );
}

/** What a session leaves behind, without its working files. */
export function Results({ session }: { session: Session }): ReactNode {
  const files = filesOf(session).filter(({ path }) => zoneOf(path) === 'session');
  return files.length > 0 && <FileList files={files} />;
}

export function FileList({ files }: { files: readonly Evidence[] }): ReactNode {
  return (
    <ul className={styles.items} aria-label="Files">
      {files.map((file) => (
        <FileItem key={file.path} {...file} />
      ))}
    </ul>
  );
}

/** A file by its hash, to open or to save. One with no hash is missing. */
function FileItem({ path, hash, bytes }: Evidence): ReactNode {
  const workspace = useWorkspace().id;
  const stored = hash && (bytes ?? 0) <= MAX_FILE_BYTES ? { workspace, hash, bytes: bytes ?? 0 } : undefined;
  const [open, setOpen] = useState(false);
  const save = useAction({
    mutationFn: async (file: Stored) => download(nameOf(path), await readContent(file)),
    onError: (error) => toast.error(error),
  });
  return (
    <li>
      <FileText size={14} />
      <button type="button" className={styles.item} disabled={!stored} onClick={() => setOpen(true)}>
        {path}
      </button>
      <Muted>{bytes === undefined ? 'not there' : formatBytes(bytes)}</Muted>
      {stored && (
        <IconButton
          size="sm"
          icon={Download}
          label="Save a copy"
          busy={save.isPending}
          onClick={() => save.mutate(stored)}
        />
      )}
      {stored && open && (
        <Dialog title={path} size="lg" onClose={() => setOpen(false)}>
          {formatOf(path) === 'document' ? (
            <DocumentPreview key={hash} path={path} file={stored} />
          ) : (
            <Content key={hash} path={path} {...stored} />
          )}
        </Dialog>
      )}
    </li>
  );
}

export function Images({ images }: Required<Pick<EventOf<'call.finished'>, 'images'>>): ReactNode {
  const workspace = useWorkspace().id;
  return images.map(({ mediaType, hash, bytes }, index) => (
    <Content
      key={`${index} ${hash}`}
      path={`Image ${index + 1}.${mediaType.split('/')[1]}`}
      {...{ workspace, hash, bytes }}
    />
  ));
}

function Content({ path, ...stored }: Stored & { path: string }): ReactNode {
  return (
    <QueryView query={useContent(stored, MAX_SHOWN_BYTES)}>
      {({ bytes, isPartial }) => (
        <>
          {isPartial && <Muted>Only the first {formatBytes(MAX_SHOWN_BYTES)} is shown.</Muted>}
          <FilePreview path={path} bytes={bytes} isPartial={isPartial} />
        </>
      )}
    </QueryView>
  );
}
