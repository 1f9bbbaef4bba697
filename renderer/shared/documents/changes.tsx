import { FileDiff, Redo2, Undo2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useShallow } from 'zustand/shallow';
import { Button, IconButton } from '../controls/button.tsx';
import { Dialog } from '../controls/dialog.tsx';
import { DiffView } from '../controls/diff-view.tsx';
import { Stack } from '../controls/layout.tsx';
import { toast } from '../controls/toast.tsx';
import { runCommand, useCommand } from '../navigation/commands.ts';
import { saveWorkflow } from './actions.ts';
import { isDirty, type OpenFile } from './documents.ts';
import { useDocuments } from './hooks.ts';
import { goesWith } from './workflows.ts';

interface ChangesDialogProps {
  files: readonly OpenFile[];
  footer: ReactNode;
  onClose: () => void;
}

export function ChangesDialog({ files, ...props }: ChangesDialogProps): ReactNode {
  return (
    <Dialog size="lg" title="Unsaved edits" {...props}>
      <Stack>
        {files.map(({ path, base, text }) => (
          <DiffView key={path} label={path} before={base.text ?? ''} after={text} />
        ))}
      </Stack>
    </Dialog>
  );
}

/** Shows what a save would write. Mount it only while there are unsaved edits. */
export function ChangesButton({ slug }: { slug: string }): ReactNode {
  const [open, setOpen] = useState(false);
  const files = useDocuments(
    useShallow((state) =>
      open ? [...state.files.values()].filter((file) => isDirty(file) && goesWith(slug, file.path)) : [],
    ),
  );
  const show = (): void => setOpen(true);
  const close = (): void => setOpen(false);
  function save(): void {
    close();
    saveWorkflow(slug).catch(toast.error);
  }
  useCommand({ id: 'documents.changes', title: 'Show the unsaved edits', menu: 'File', run: show });
  return (
    <>
      <IconButton size="sm" icon={FileDiff} label="Show the unsaved edits" onClick={show} />
      {open && (
        <ChangesDialog
          files={files}
          onClose={close}
          footer={
            <>
              <Button onClick={close}>Keep editing</Button>
              <Button variant="primary" onClick={save}>
                Save
              </Button>
            </>
          }
        />
      )}
    </>
  );
}

/** For the header of a view that mounts `DocumentBanners`. */
export function UndoButtons(): ReactNode {
  const canUndo = useDocuments((state) => state.canUndo);
  const canRedo = useDocuments((state) => state.canRedo);
  return (
    <>
      <IconButton
        size="sm"
        icon={Undo2}
        label="Undo"
        keys="mod+z"
        data-repeats
        disabled={!canUndo}
        onClick={() => runCommand('documents.undo')}
      />
      <IconButton
        size="sm"
        icon={Redo2}
        label="Redo"
        keys="mod+shift+z"
        data-repeats
        disabled={!canRedo}
        onClick={() => runCommand('documents.redo')}
      />
    </>
  );
}
