import { Ban, FileCode, KeyRound } from 'lucide-react';
import { type ReactNode, useMemo, useState } from 'react';
import { messageOf } from '#core/domain/basics/errors.ts';
import { addGrant, editWorkflowText } from '#core/domain/editing/operations.ts';
import type { Grant } from '#core/domain/kernel/policy.ts';
import type { Refusal } from '#core/domain/session/events.ts';
import { workflowFile } from '#core/domain/workflow/spec.ts';
import { Button } from '../../controls/button.tsx';
import { Dialog } from '../../controls/dialog.tsx';
import { DiffView } from '../../controls/diff-view.tsx';
import { Row, Stack } from '../../controls/layout.tsx';
import { Banner, Loading } from '../../controls/states.tsx';
import { toast } from '../../controls/toast.tsx';
import { editWorkflow, saveWorkflow } from '../../documents/actions.ts';
import { useWorkflowDocument } from '../../documents/hooks.ts';
import { revealInText } from '../../documents/text-pane.ts';
import { useMay } from '../../navigation/workspace.ts';
import { sentence } from '../timeline/words.ts';
import { LabelledValue } from './labelled.tsx';

interface RefusalProps {
  refusal: Refusal;
  /** The session's workflow. */
  workflow: string;
  /** Shows a place in a workflow's text. */
  reveal: typeof revealInText;
  /** Forks the session at the refused call, on the workflow as it is then. */
  retry?: () => Promise<void>;
}

/** Which rule refused a call, the line that says so, and the grant that would let it through. */
export function RefusalView({ refusal, workflow, reveal, retry }: RefusalProps): ReactNode {
  const { rule, reason, field, grant } = refusal;
  const [summary = '', ...details] = reason.split('\n');
  const [proposing, setProposing] = useState(false);
  const mayEdit = useMay('edit');
  return (
    <Stack gap={2}>
      <Banner tone="danger" icon={Ban}>
        <strong>
          Refused by <code>{rule}</code>.
        </strong>{' '}
        {sentence(summary)}
      </Banner>
      <Row wrap>
        {mayEdit && field !== undefined && (
          <Button
            size="sm"
            icon={FileCode}
            title={field}
            onClick={() => reveal(workflowFile(refusal.workflow ?? workflow), field)}
          >
            Show the rule
          </Button>
        )}
        {mayEdit && grant && (
          <Button size="sm" icon={KeyRound} onClick={() => setProposing(true)}>
            Allow this…
          </Button>
        )}
      </Row>
      <LabelledValue label="Details" value={details.join('\n').trim() || undefined} />
      {grant && proposing && (
        <GrantDialog slug={workflow} grant={grant} retry={retry} onClose={() => setProposing(false)} />
      )}
    </Stack>
  );
}

interface GrantDialogProps extends Pick<RefusalProps, 'retry'> {
  slug: string;
  grant: Grant;
  onClose: () => void;
}

function GrantDialog({ slug, grant, retry, onClose }: GrantDialogProps): ReactNode {
  const { text, status, workflow } = useWorkflowDocument(slug);
  const proposal = useMemo((): { text?: string; problem?: string } => {
    if (!workflow || (grant.state !== undefined && !workflow.states.has(grant.state))) {
      return { problem: `${workflowFile(slug)} no longer has the state that this grant belongs in.` };
    }
    try {
      return { text: editWorkflowText(text, addGrant(workflow, grant)) };
    } catch (error) {
      return { problem: messageOf(error) };
    }
  }, [text, workflow, grant, slug]);

  async function apply(andThen?: () => Promise<void>): Promise<void> {
    onClose();
    if (!(await editWorkflow(slug, (current) => addGrant(current, grant)))) return;
    await saveWorkflow(slug);
    if (andThen) await andThen();
    else toast.success(`The grant is saved in ${workflowFile(slug)}.`);
  }
  const disabled = proposal.text === undefined;
  return (
    <Dialog
      title="Allow this call"
      description="This grant lifts the refusal. Once saved, it holds for every later session."
      size="lg"
      onClose={onClose}
      footer={
        <>
          <Button onClick={onClose}>Cancel</Button>
          <Button
            variant={retry ? 'secondary' : 'primary'}
            disabled={disabled}
            onClick={() => void apply().catch(toast.error)}
          >
            Save the grant
          </Button>
          {retry && (
            <Button variant="primary" disabled={disabled} onClick={() => void apply(retry).catch(toast.error)}>
              Save, and retry in a fork
            </Button>
          )}
        </>
      }
    >
      {status === 'loading' ? (
        <Loading />
      ) : proposal.text === undefined ? (
        <Banner tone="warning">{proposal.problem}</Banner>
      ) : (
        <DiffView label={workflowFile(slug)} before={text} after={proposal.text} />
      )}
    </Dialog>
  );
}
