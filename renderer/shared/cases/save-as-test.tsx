import { FlaskConical } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { OutputOf } from '#core/api/contract.ts';
import { rootOf } from '#core/domain/session/session.ts';
import { useMutation, useQuery } from '../api/hooks.ts';
import { Button } from '../controls/button.tsx';
import { Dialog } from '../controls/dialog.tsx';
import { Field } from '../controls/field.tsx';
import { TextArea, TextInput } from '../controls/input.tsx';
import { Banner } from '../controls/states.tsx';
import { revealInText } from '../documents/text-pane.ts';
import { useCommand } from '../navigation/commands.ts';

const MAX_TITLE_CHARS = 60;
const MAX_DESCRIPTION_CHARS = 200;

interface SaveAsTestProps {
  /** The session's id. */
  session: string;
  workflow: string;
}

export function SaveAsTestButton(props: SaveAsTestProps): ReactNode {
  const [open, setOpen] = useState(false);
  useCommand({ id: 'cases.save', title: 'Save the session as a test', run: () => setOpen(true) });
  return (
    <>
      <Button size="sm" icon={FlaskConical} onClick={() => setOpen(true)}>
        Save as test
      </Button>
      {open && <SaveDialog {...props} onClose={() => setOpen(false)} />}
    </>
  );
}

function SaveDialog({ session, workflow, onClose }: SaveAsTestProps & { onClose: () => void }): ReactNode {
  const root = useQuery('sessions.get', { session: rootOf(session) }).data;
  const [typed, setTitle] = useState<string>();
  const [description, setDescription] = useState('');
  const save = useMutation('cases.save', { onError() {} });
  if (save.data) return <SavedDialog saved={save.data} onClose={onClose} />;

  const title = typed ?? (root?.title ?? root?.about)?.slice(0, MAX_TITLE_CHARS) ?? '';
  const isNamed = title.trim() !== '';
  return (
    <Dialog
      title="Save as test"
      description={`This writes a case and a recording of the replies to workflows/${root?.workflow ?? workflow}/tests. They hold the session's messages, attachments and tool results.`}
      onClose={onClose}
      onSubmit={() => isNamed && save.mutate({ session, title, description })}
      action={{ label: 'Save and replay', busy: save.isPending, disabled: !isNamed }}
    >
      {session !== rootOf(session) && <Banner>This is a sub-workflow, so the session that called it is saved.</Banner>}
      <Field label="Title" required hint="It also names the files.">
        <TextInput value={title} onChange={setTitle} maxLength={MAX_TITLE_CHARS} />
      </Field>
      <Field label="Description" hint="What the case shows. Left empty, it lists the states.">
        <TextArea rows={2} value={description} onChange={setDescription} maxLength={MAX_DESCRIPTION_CHARS} />
      </Field>
      {save.error && <Banner tone="danger">{save.error.message}</Banner>}
    </Dialog>
  );
}

function SavedDialog({ saved, onClose }: { saved: OutputOf<'cases.save'>; onClose: () => void }): ReactNode {
  const { file, result, caveats } = saved;
  const edit = (): void => {
    onClose();
    revealInText(file);
  };
  return (
    <Dialog
      title="Saved as a test"
      description={file}
      onClose={onClose}
      footer={
        <>
          <Button onClick={edit}>Edit the case</Button>
          <Button variant="primary" onClick={onClose}>
            Done
          </Button>
        </>
      }
    >
      {!result && <Banner>It has not been replayed yet. Replay it from the Tests tab.</Banner>}
      {result?.verdict.status === 'passed' && <Banner tone="success">Its first replay passed.</Banner>}
      {result?.verdict.status === 'failed' && (
        <Banner tone="danger" title="Its first replay failed.">
          {result.verdict.failures[0]}
        </Banner>
      )}
      {caveats.map((caveat) => (
        <Banner key={caveat} tone="warning">
          {caveat}
        </Banner>
      ))}
    </Dialog>
  );
}
