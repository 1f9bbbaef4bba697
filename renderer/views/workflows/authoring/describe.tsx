import { Sparkles } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import type { InputOf } from '#core/api/contract.ts';
import { hasErrors } from '#core/domain/workflow/diagnostics.ts';
import { workflowFile } from '#core/domain/workflow/spec.ts';
import type { Proposal } from '#core/features/authoring/describe.ts';
import { call } from '#renderer/shared/api/call.ts';
import { useMutation, useQuery } from '#renderer/shared/api/hooks.ts';
import { Button, IconButton } from '#renderer/shared/controls/button.tsx';
import { Dialog } from '#renderer/shared/controls/dialog.tsx';
import { DiffView } from '#renderer/shared/controls/diff-view.tsx';
import { Field } from '#renderer/shared/controls/field.tsx';
import { TextArea } from '#renderer/shared/controls/input.tsx';
import { Section, Stack } from '#renderer/shared/controls/layout.tsx';
import { Banner } from '#renderer/shared/controls/states.tsx';
import { toast } from '#renderer/shared/controls/toast.tsx';
import { saveWorkflow } from '#renderer/shared/documents/actions.ts';
import { useStores } from '#renderer/shared/documents/current.ts';
import { useCommand } from '#renderer/shared/navigation/commands.ts';
import { navigate } from '#renderer/shared/navigation/route.ts';
import styles from './authoring.module.css';

const MAX_PROBLEMS_SHOWN = 4;

type Start = InputOf<'authoring.describe'>['from'];

interface Drafting {
  request: string;
  setRequest: (request: string) => void;
  /** Unknown until the core has answered. */
  hasModel?: boolean;
  ready: boolean;
  busy: boolean;
  error: Error | null;
  proposal?: Proposal;
  /** What the proposal was made from. */
  from?: Start;
  start: (workflow: string, from: Start) => void;
  /** Stops the model, or drops its proposal. */
  reset: () => void;
}

/** A request to the model, which is cancelled when the caller goes away. */
export function useDrafting(): Drafting {
  const [request, setRequest] = useState('');
  const hasModel = useQuery('authoring.canDescribe', {}).data;
  const describe = useMutation('authoring.describe', { onError: () => undefined });
  const pending = describe.isPending ? describe.variables.id : undefined;
  useEffect(() => {
    return pending === undefined
      ? undefined
      : () => void call('authoring.cancel', { id: pending }).catch(() => undefined);
  }, [pending]);
  const ready = hasModel === true && request.trim() !== '';
  return {
    request,
    setRequest,
    hasModel,
    ready,
    busy: describe.isPending,
    error: describe.error,
    proposal: describe.data,
    from: describe.variables?.from,
    start(workflow, from) {
      if (ready && !describe.isPending) describe.mutate({ id: crypto.randomUUID(), workflow, request, from });
    },
    reset: describe.reset,
  };
}

export function RequestField({
  drafting,
  label,
  placeholder,
}: {
  drafting: Drafting;
  label: string;
  placeholder: string;
}): ReactNode {
  return (
    <>
      <Field
        label={label}
        hint="Your model gets this, the workflow's text, scripts and guarantees, and the names of the workspace's skills, mounts and tools."
      >
        <TextArea
          value={drafting.request}
          onChange={drafting.setRequest}
          placeholder={placeholder}
          readOnly={drafting.busy}
        />
      </Field>
      {drafting.hasModel === false && (
        <Banner
          tone="warning"
          action={
            <Button size="sm" onClick={() => navigate('/settings/models')}>
              Open Settings
            </Button>
          }
        >
          This needs a model, and none is set up.
        </Banner>
      )}
    </>
  );
}

interface ProposalDialogProps {
  before: string;
  proposal: Proposal;
  /** The label of the button that takes it. */
  accept: string;
  onAccept: () => void;
  onBack: () => void;
  onClose: () => void;
}

function nameOf(path: string): string {
  return path.replace(/^workflows\/[^/]+\//, '');
}

export function ProposalDialog({
  before,
  proposal,
  accept,
  onAccept,
  onBack,
  onClose,
}: ProposalDialogProps): ReactNode {
  const { text, files, summary, gains, diagnostics, attempts } = proposal;
  const invalid = hasErrors(diagnostics);
  const worstFirst = diagnostics.toSorted((a, b) => a.severity.localeCompare(b.severity));
  const verdict = invalid
    ? `It still has errors after ${attempts} attempts.`
    : diagnostics.length > 0
      ? 'It validates, with warnings, and breaks no guarantee.'
      : 'It validates, and breaks no guarantee.';
  return (
    <Dialog
      size="lg"
      title="Review the draft"
      description={summary || undefined}
      onClose={onClose}
      onSubmit={() => onAccept()}
      footer={
        <>
          <Button onClick={onBack}>Change the request</Button>
          <Button
            type="submit"
            variant={invalid ? 'secondary' : 'primary'}
            disabled={text === before && files.length === 0}
          >
            {invalid ? `${accept} anyway` : accept}
          </Button>
        </>
      }
    >
      <Stack>
        <Banner tone={invalid ? 'danger' : diagnostics.length > 0 ? 'warning' : 'success'} title={verdict}>
          {diagnostics.length > 0 && (
            <ul className={styles.problems}>
              {worstFirst.slice(0, MAX_PROBLEMS_SHOWN).map(({ file, line, message }, index) => (
                <li key={index}>
                  {nameOf(file)}:{line}: {message}
                </li>
              ))}
              {diagnostics.length > MAX_PROBLEMS_SHOWN && <li>and {diagnostics.length - MAX_PROBLEMS_SHOWN} more</li>}
            </ul>
          )}
        </Banner>
        {gains.length > 0 && (
          <Section title="What it lets an agent do">
            <ul className={styles.problems}>
              {gains.map((gain) => (
                <li key={gain}>
                  {gain.split('`').map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}
                </li>
              ))}
            </ul>
          </Section>
        )}
        {[...(text === before ? [] : [{ path: 'workflow.yaml', before, text }]), ...files].map((file) => (
          <DiffView key={file.path} label={nameOf(file.path)} before={file.before} after={file.text} maxHeight={400} />
        ))}
      </Stack>
    </Dialog>
  );
}

/** "Describe a change", for a workflow's toolbar. `compact` is an icon. */
export function DescribeButton({ slug, compact }: { slug: string; compact?: boolean }): ReactNode {
  const [open, setOpen] = useState(false);
  const show = (): void => setOpen(true);
  useCommand({ id: 'workflows.describe', title: 'Describe a change…', menu: 'Edit', run: show });
  return (
    <>
      {compact ? (
        <IconButton icon={Sparkles} label="Describe a change" onClick={show} />
      ) : (
        <Button variant="ghost" icon={Sparkles} onClick={show}>
          Describe a change
        </Button>
      )}
      {open && <DescribeDialog key={slug} slug={slug} onClose={() => setOpen(false)} />}
    </>
  );
}

function DescribeDialog({ slug, onClose }: { slug: string; onClose: () => void }): ReactNode {
  const { documents } = useStores();
  const drafting = useDrafting();
  const { proposal, from, busy, error } = drafting;
  const path = workflowFile(slug);

  if (proposal && from && 'text' in from) {
    const files = [{ path, before: from.text, text: proposal.text }, ...proposal.files];
    const accept = async (): Promise<void> => {
      await Promise.all(files.map((file) => documents.open(file.path)));
      const changed = files.find((file) => documents.get(file.path)?.text !== file.before);
      if (changed) {
        drafting.reset();
        return toast.error(`${changed.path} has unsaved edits, or changed while the model was drafting. Ask again.`);
      }
      documents.change(new Map(files.map((file) => [file.path, file.text])));
      onClose();
      // Checks read scripts and signalbox.toml from the disk.
      if (proposal.files.length > 0) await saveWorkflow(slug);
    };
    return (
      <ProposalDialog
        before={from.text}
        proposal={proposal}
        accept={proposal.files.length > 0 ? 'Accept and save' : 'Accept'}
        onAccept={() => void accept().catch(toast.error)}
        onBack={drafting.reset}
        onClose={onClose}
      />
    );
  }
  return (
    <Dialog
      title="Describe a change"
      description="You see the result as a diff. Nothing changes until you accept it."
      onClose={onClose}
      onSubmit={() => drafting.start(slug, { text: documents.get(path)?.text ?? '' })}
      footer={
        <>
          <Button onClick={busy ? drafting.reset : onClose}>{busy ? 'Stop' : 'Cancel'}</Button>
          <Button type="submit" variant="primary" busy={busy} disabled={!drafting.ready}>
            {busy ? 'Drafting…' : 'Draft it'}
          </Button>
        </>
      }
    >
      <Stack>
        <RequestField
          drafting={drafting}
          label="What should change?"
          placeholder="Ask a person to approve before the reply is sent."
        />
        {error && <Banner tone="danger">{error.message}</Banner>}
      </Stack>
    </Dialog>
  );
}
