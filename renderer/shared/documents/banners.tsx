import { ChevronDown, History } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useShallow } from 'zustand/shallow';
import type { DiskFile } from '#core/workspace/documents/files.ts';
import { Button } from '../controls/button.tsx';
import { Dialog } from '../controls/dialog.tsx';
import { DiffView } from '../controls/diff-view.tsx';
import { Row } from '../controls/layout.tsx';
import { Menu } from '../controls/menu.tsx';
import { Banner } from '../controls/states.tsx';
import { toast } from '../controls/toast.tsx';
import { ChangesDialog } from './changes.tsx';
import { useStores } from './current.ts';
import { isDirty, type OpenFile } from './documents.ts';
import { useDocumentCommands, useDocuments } from './hooks.ts';
import { showMentions, useMentions } from './mentions.ts';
import { revealInText } from './text-pane.ts';
import { goesWith, workflowFolder } from './workflows.ts';

const MAX_MENTIONS_SHOWN = 20;

/**
 * What needs the user's eye: changes on disk, restored drafts, mentions left by a rename. Mount it once under the
 * header of a view that edits files. It also offers Save, Undo and Redo.
 */
export function DocumentBanners({ slug }: { slug?: string }): ReactNode {
  useDocumentCommands();
  const draftError = useDocuments((state) => state.draftError);
  // A conflict anywhere stops a save, so all are shown. A restored draft waits until its workflow is opened.
  const files = useDocuments(
    useShallow((state) =>
      [...state.files.values()].filter(
        (file) => file.conflict ?? (file.restored && isDirty(file) && goesWith(slug ?? '', file.path)),
      ),
    ),
  );
  return (
    <>
      {draftError && (
        <Banner flush tone="danger" title="Unsaved edits would not survive a crash.">
          {draftError}
        </Banner>
      )}
      <UnreadableDrafts />
      {files.map((file) =>
        file.conflict ? (
          <Conflict key={file.path} file={file} disk={file.conflict} />
        ) : (
          <Restored key={file.path} file={file} />
        ),
      )}
      <Mentions slug={slug} />
    </>
  );
}

function UnreadableDrafts(): ReactNode {
  const { documents } = useStores();
  const files = useDocuments((state) => state.unreadableDrafts);
  if (!files?.length) return null;
  return (
    <Banner
      flush
      tone="warning"
      title="Some unsaved edits could not be restored."
      action={
        <Button size="sm" variant="ghost" onClick={() => documents.store.setState({ unreadableDrafts: [] })}>
          Dismiss
        </Button>
      }
    >
      Their draft is damaged, or from a newer Signalbox. Copy out what you need, then delete {files.join(' and ')}.
    </Banner>
  );
}

function Conflict({ file: { path, text }, disk }: { file: OpenFile; disk: DiskFile }): ReactNode {
  const { documents } = useStores();
  const [comparing, setComparing] = useState(false);
  const deleted = disk.version === null;
  const keepMine = (): void => {
    documents.keepMine(path, disk);
    documents.save(path).catch(toast.error);
  };
  return (
    <>
      <Banner
        flush
        tone="warning"
        title={`${path} ${deleted ? 'was deleted' : 'changed'} on disk.`}
        action={
          <Button size="sm" onClick={() => setComparing(true)}>
            Compare…
          </Button>
        }
      >
        You have unsaved edits to it. Neither is overwritten until you choose.
      </Banner>
      {comparing && (
        <Dialog
          size="lg"
          title="Which version should stay?"
          description={`In ${path}, lines marked - are only on disk, and lines marked + are only in your version.`}
          onClose={() => setComparing(false)}
          footer={
            <>
              <Button onClick={() => setComparing(false)}>Decide later</Button>
              <Button onClick={() => documents.discard(path)}>
                {deleted ? 'Leave it deleted' : 'Use the version on disk'}
              </Button>
              <Button variant="primary" onClick={keepMine}>
                Save my version
              </Button>
            </>
          }
        >
          <DiffView label="Differences" before={disk.text} after={text} />
        </Dialog>
      )}
    </>
  );
}

function Restored({ file }: { file: OpenFile }): ReactNode {
  const { path } = file;
  const { documents } = useStores();
  const [reviewing, setReviewing] = useState(false);
  const actions = (size: 'sm' | 'md'): ReactNode => (
    <>
      <Button size={size} onClick={() => documents.discard(path)}>
        Discard
      </Button>
      <Button size={size} onClick={() => void documents.save(path).catch(toast.error)}>
        Save
      </Button>
    </>
  );
  return (
    <>
      <Banner
        flush
        icon={History}
        action={
          <Row>
            <Button size="sm" variant="ghost" onClick={() => setReviewing(true)}>
              Show changes
            </Button>
            {actions('sm')}
          </Row>
        }
      >
        Your unsaved edits to {path} were restored.
      </Banner>
      {reviewing && <ChangesDialog files={[file]} footer={actions('md')} onClose={() => setReviewing(false)} />}
    </>
  );
}

function Mentions({ slug }: { slug?: string }): ReactNode {
  const left = useMentions();
  if (!left || left.slug !== slug) return null;
  const { name, mentions } = left;
  const items = mentions.slice(0, MAX_MENTIONS_SHOWN).map(({ file, line, text }) => ({
    label: `${file.replace(`${workflowFolder(slug)}/`, '')}:${line}`,
    description: text.slice(0, 80),
    onSelect: () => revealInText(file, line),
  }));
  return (
    <Banner
      flush
      title={`“${name}” is still mentioned on ${mentions.length} ${mentions.length === 1 ? 'line' : 'lines'}.`}
      action={
        <Row>
          <Menu
            align="end"
            items={items}
            trigger={
              <Button size="sm" icon={ChevronDown}>
                Show
              </Button>
            }
          />
          <Button size="sm" variant="ghost" onClick={() => showMentions(name, [], slug)}>
            Dismiss
          </Button>
        </Row>
      }
    >
      A rename leaves prose and scripts for you to check.
    </Banner>
  );
}
