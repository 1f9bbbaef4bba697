import { Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { call } from '#renderer/shared/api/call.ts';
import { useAction, useQuery } from '#renderer/shared/api/hooks.ts';
import { Button, IconButton } from '#renderer/shared/controls/button.tsx';
import { Dialog } from '#renderer/shared/controls/dialog.tsx';
import { Field } from '#renderer/shared/controls/field.tsx';
import { Stack } from '#renderer/shared/controls/layout.tsx';
import { Banner } from '#renderer/shared/controls/states.tsx';
import { useCommand } from '#renderer/shared/navigation/commands.ts';
import { ProposalDialog, RequestField, useDrafting } from './describe.tsx';
import { useNaming } from './name-fields.tsx';
import { openWorkflow } from './open-workflow.ts';
import styles from './authoring.module.css';

const DESCRIBE = {
  id: 'describe',
  title: 'Describe it',
  description: 'Say what it should do, and your model drafts it.',
};

/** Offers the "New workflow" command. The caller renders `dialog`. */
export function useNewWorkflow(): { show: () => void; dialog: ReactNode } {
  const [open, setOpen] = useState(false);
  const show = (): void => setOpen(true);
  useCommand({ id: 'workflows.new', title: 'New workflow…', keys: 'mod+alt+n', menu: 'File', run: show });
  return { show, dialog: open && <NewWorkflowDialog onClose={() => setOpen(false)} /> };
}

/** `compact` is an icon, for a list's header. */
export function NewWorkflowButton({ compact }: { compact?: boolean }): ReactNode {
  const { show, dialog } = useNewWorkflow();
  return (
    <>
      {compact ? (
        <IconButton icon={Plus} label="New workflow" keys="mod+alt+n" onClick={show} />
      ) : (
        <Button variant="primary" icon={Plus} onClick={show}>
          New workflow
        </Button>
      )}
      {dialog}
    </>
  );
}

function NewWorkflowDialog({ onClose }: { onClose: () => void }): ReactNode {
  const { title, slug, check, fields } = useNaming('');
  const { data: templates = [] } = useQuery('authoring.templates', {});
  const [template, setTemplate] = useState('blank');
  const describing = template === DESCRIBE.id;
  const drafting = useDrafting();
  const create = useAction({
    async mutationFn() {
      await call('authoring.create', {
        workflow: slug,
        title,
        ...(describing ? { text: drafting.proposal?.text, files: drafting.proposal?.files } : { template }),
      });
      onClose();
      await openWorkflow(slug);
    },
  });
  const error = create.error ?? (describing && drafting.error);
  const submit = (): void => {
    if (!check()) return;
    if (describing) drafting.start(slug, { title });
    else create.mutate();
  };

  if (drafting.proposal && !create.error) {
    return (
      <ProposalDialog
        before=""
        proposal={drafting.proposal}
        accept="Create workflow"
        onAccept={() => create.mutate()}
        onBack={drafting.reset}
        onClose={onClose}
      />
    );
  }
  return (
    <Dialog
      title="New workflow"
      onClose={onClose}
      onSubmit={submit}
      footer={
        <>
          <Button onClick={drafting.busy ? drafting.reset : onClose}>{drafting.busy ? 'Stop' : 'Cancel'}</Button>
          <Button
            type="submit"
            variant="primary"
            busy={create.isPending || drafting.busy}
            disabled={describing && !drafting.ready}
          >
            {!describing ? 'Create' : drafting.busy ? 'Drafting…' : 'Draft it'}
          </Button>
        </>
      }
    >
      <Stack gap={4}>
        {fields}
        <Field group label="Start from">
          <div className={styles.choices}>
            {[...templates, DESCRIBE].map(({ id, title, description }) => (
              <label key={id}>
                <input
                  type="radio"
                  name="template"
                  checked={template === id}
                  disabled={drafting.busy}
                  onChange={() => setTemplate(id)}
                />
                <strong>{title}</strong> <span>{description}</span>
              </label>
            ))}
          </div>
        </Field>
        {describing && (
          <RequestField
            drafting={drafting}
            label="What should it do?"
            placeholder="Read an expense claim. Accept it if it is under 50 euros; otherwise ask a manager."
          />
        )}
        {error && <Banner tone="danger">{error.message}</Banner>}
      </Stack>
    </Dialog>
  );
}
