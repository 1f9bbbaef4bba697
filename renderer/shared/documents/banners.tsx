import { ChevronDown, History } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useShallow } from 'zustand/shallow';
import { Button } from '../controls/button.tsx';
import { download } from '../controls/download.ts';
import { Row } from '../controls/layout.tsx';
import { Menu } from '../controls/menu.tsx';
import { Banner } from '../controls/states.tsx';
import { toast } from '../controls/toast.tsx';
import { ChangesDialog } from './changes.tsx';
import { Conflict } from './conflict.tsx';
import { useStores } from './current.ts';
import { isDirty, type OpenFile } from './documents.ts';
import { useDocumentCommands, useDocuments } from './hooks.ts';
import { showMentions, useMentions } from './mentions.ts';
import { revealInText } from './text-pane.ts';
import { goesWith, isDeclaration, workflowFolder } from './workflows.ts';

const MAX_MENTIONS_SHOWN = 20;

/**
 * What needs the user's eye: changes on disk, restored drafts, mentions left by a rename. Mount it once under the
 * header of a view that edits files. It also offers Save, Undo and Redo.
 */
export function DocumentBanners({ slug }: { slug?: string }): ReactNode {
  useDocumentCommands(slug);
  // A conflict may stop the save of files that were edited with it, so all are shown. The rest wait for their page.
  const files = useDocuments(
    useShallow((state) =>
      [...state.files.values()].filter(
        ({ path, conflict, restored, merged }) =>
          conflict ?? ((restored || merged) && (slug === undefined ? isDeclaration(path) : goesWith(slug, path))),
      ),
    ),
  );
  return (
    <>
      <UnkeptDrafts />
      <UnreadableDrafts />
      {files.map((file) =>
        file.conflict ? (
          <Conflict key={file.path} file={file} disk={file.conflict} />
        ) : (
          isDirty(file) && <Unsaved key={file.path} file={file} />
        ),
      )}
      <Mentions slug={slug} />
    </>
  );
}

function UnkeptDrafts(): ReactNode {
  const { documents } = useStores();
  const cause = useDocuments((state) => state.draftError);
  const isEdited = useDocuments(({ files }) => files.values().some(isDirty));
  if (!cause || !isEdited) return null;
  const downloadAll = (): void =>
    documents.files.filter(isDirty).forEach(({ path, text }) => download(path.replaceAll('/', '_'), text));
  return (
    <Banner
      flush
      tone="warning"
      title="Your latest edits are only in this browser."
      action={
        <Button size="sm" onClick={downloadAll}>
          Download them
        </Button>
      }
    >
      {cause}
    </Banner>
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

/** Edits that are not just as the user left them in this window. */
function Unsaved({ file }: { file: OpenFile }): ReactNode {
  const { path } = file;
  const { documents } = useStores();
  const [reviewing, setReviewing] = useState(false);
  const actions = (size: 'sm' | 'md'): ReactNode => (
    <>
      <Button size={size} onClick={() => documents.discard(path)}>
        Discard
      </Button>
      {file.restored && (
        <Button size={size} onClick={() => void documents.save(path).catch(toast.error)}>
          Save
        </Button>
      )}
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
        {file.restored ? `Your unsaved edits to ${path} were restored.` : `${path} changed on disk.`}
        {file.merged && ' The change on disk is merged with your edits.'}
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
