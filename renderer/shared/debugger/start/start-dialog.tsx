import { Play } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Workflow } from '#core/domain/workflow/spec.ts';
import type { ReplyChoice } from '#core/engine/inputs/send.ts';
import type { Inputs } from '#core/features/debugger/inputs.ts';
import { call } from '../../api/call.ts';
import { useAction, useQuery } from '../../api/hooks.ts';
import { Button } from '../../controls/button.tsx';
import { Dialog } from '../../controls/dialog.tsx';
import { Field } from '../../controls/field.tsx';
import { Disclosure, Stack } from '../../controls/layout.tsx';
import { Select } from '../../controls/select.tsx';
import { Banner, ErrorState } from '../../controls/states.tsx';
import { toast } from '../../controls/toast.tsx';
import { saveWorkflow } from '../../documents/actions.ts';
import { useMay, useWorkspace } from '../../navigation/workspace.ts';
import { BreakpointFields, countBreakpoints, useBreakpoints } from '../breakpoints.tsx';
import { showSession } from '../shown.ts';
import { needsReplies } from '../source-badge.tsx';
import { type Firing, FiringFields, issuesOf, sendable, variablesFor } from './firing.tsx';
import {
  choiceOf,
  DEMO,
  obstacleTo,
  type Offer,
  recordingChoice,
  RepliesField,
  useOffer,
  usualChoice,
} from './replies.tsx';

interface Start {
  firing: Firing;
  replies: ReplyChoice;
}

/** What this window last sent and no session has kept, by workspace and workflow: the start was refused. */
const lastSent = new Map<string, Start>();

interface StartDialogProps {
  workflow: Workflow;
  onClose: () => void;
  onStarted?: (session: string) => void;
}

export function StartDialog({ workflow, onClose, onStarted }: StartDialogProps): ReactNode {
  const { offer, error } = useOffer(workflow.slug, workflow.settings.model);
  const last = useQuery('debug.lastInputs', { workflow: workflow.slug });
  if (error) {
    return (
      <Dialog title="Run" onClose={onClose}>
        <ErrorState error={error} />
      </Dialog>
    );
  }
  return (
    offer &&
    last.isFetchedAfterMount && (
      <StartForm workflow={workflow} offer={offer} last={last.data ?? undefined} {...{ onClose, onStarted }} />
    )
  );
}

function firingOf(workflow: Workflow, inputs: Partial<Inputs> = {}): Firing {
  const { triggers } = workflow;
  const trigger = triggers.get(inputs.trigger ?? 'manual') ?? triggers.values().next().value;
  const files = Object.entries(inputs.files ?? {});
  return {
    trigger: trigger?.id ?? 'manual',
    message: inputs.message ?? '',
    ...variablesFor(trigger, inputs.variables ?? {}),
    attachments: new Map(files.map(([variable, file]) => [inputs.variables?.[variable] as string, file])),
  };
}

function recordedStart({ recordings }: Offer, replies: ReplyChoice): Partial<Inputs> | undefined {
  return recordings.find(({ name }) => replies.kind === 'recording' && name === replies.name)?.start;
}

function StartForm({
  workflow,
  offer,
  last,
  onClose,
  onStarted,
}: StartDialogProps & { offer: Offer; last?: Inputs }): ReactNode {
  const { slug, triggers } = workflow;
  const memory = `${useWorkspace().id} ${slug}`;
  const sent = lastSent.get(memory);
  const mayEdit = useMay('edit');
  const isAsked = needsReplies(workflow);
  const [replies, setReplies] = useState((): ReplyChoice =>
    isAsked ? usualChoice(offer, mayEdit, sent?.replies ?? (last && choiceOf(last.replies))) : { kind: 'provider' },
  );
  const [firing, setFiring] = useState(() => {
    if (!sent || !triggers.has(sent.firing.trigger))
      return firingOf(workflow, last ?? recordedStart(offer, replies) ?? recordedStart(offer, recordingChoice(DEMO)));
    return { ...sent.firing, values: variablesFor(triggers.get(sent.firing.trigger), sent.firing.values).values };
  });
  const [isTyped, setTyped] = useState(sent !== undefined);
  const recorded = recordedStart(offer, replies);
  const [tried, setTried] = useState(false);
  const breakpoints = useBreakpoints(slug);
  const trigger = triggers.get(firing.trigger);
  const issues = issuesOf(firing, trigger);

  const start = useAction({
    async mutationFn() {
      lastSent.set(memory, { firing, replies });
      if (mayEdit) await saveWorkflow(slug);
      const receipt = await call('sessions.send', {
        workflow: slug,
        ...(await sendable(firing)),
        replies,
        breakpoints,
      });
      const [first] = await call('sessions.entries', { session: receipt.sessionId, upTo: 1 });
      if (first?.events.some(({ type }) => type === 'turn.opened')) lastSent.delete(memory);
      return receipt;
    },
    onSuccess({ sessionId, warning }) {
      if (warning) toast.info(warning);
      showSession(slug, sessionId);
      onStarted?.(sessionId);
      onClose();
    },
  });
  const isBlocked = isAsked && obstacleTo(replies, offer) !== undefined;

  function submit(): void {
    setTried(true);
    if (Object.keys(issues).length === 0 && !isBlocked && !start.isPending) start.mutate();
  }

  function chooseReplies(choice: ReplyChoice): void {
    setReplies(choice);
    // A recording answers the input that it was made with, but what the user has typed is theirs.
    if (!isTyped) takeInput(recordedStart(offer, choice));
  }

  function takeInput(inputs?: Partial<Inputs>): void {
    if (inputs) setFiring(firingOf(workflow, inputs));
    setTyped(false);
  }

  function type(change: (firing: Firing) => Firing): void {
    setFiring(change);
    setTyped(true);
  }

  return (
    <Dialog
      title={`Run ${workflow.title ?? slug}`}
      onClose={onClose}
      onSubmit={submit}
      action={{ label: 'Start', icon: Play, autoFocus: true, busy: start.isPending, disabled: isBlocked }}
    >
      <Stack>
        {isAsked && <RepliesField offer={offer} value={replies} onChange={chooseReplies} />}
        {recorded && isTyped && (
          <Banner
            tone="neutral"
            action={
              <Button size="sm" onClick={() => takeInput(recorded)}>
                Use its input
              </Button>
            }
          >
            The recording’s replies stay the same, whatever you enter.
          </Banner>
        )}
        {triggers.size > 1 && (
          <Field label="Trigger">
            <Select
              value={firing.trigger}
              options={[...triggers.keys()]}
              onChange={(id) =>
                setFiring({ ...firing, trigger: id, values: variablesFor(triggers.get(id), firing.values).values })
              }
            />
          </Field>
        )}
        <FiringFields trigger={trigger} firing={firing} onChange={type} issues={tried ? issues : undefined} />
        {mayEdit && (
          <Disclosure title="Breakpoints" detail={countBreakpoints(breakpoints) || undefined}>
            <BreakpointFields workflow={workflow} />
          </Disclosure>
        )}
        {start.error && <Banner tone="danger">{start.error.message}</Banner>}
      </Stack>
    </Dialog>
  );
}
