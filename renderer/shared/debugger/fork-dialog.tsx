import { GitFork } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { ReplyChoice } from '#core/engine/inputs/send.ts';
import { call } from '../api/call.ts';
import { useAction } from '../api/hooks.ts';
import { Dialog } from '../controls/dialog.tsx';
import { Field } from '../controls/field.tsx';
import { Row, Stack } from '../controls/layout.tsx';
import { Banner } from '../controls/states.tsx';
import { Checkbox, SegmentedControl } from '../controls/toggle.tsx';
import { saveWorkflow } from '../documents/actions.ts';
import { useUnsaved } from '../documents/hooks.ts';
import { useBreakpoints } from './breakpoints.tsx';
import type { Debugging } from './debugging.ts';
import { useChangedSources, usePinnedWorkflow } from './pinned.ts';
import { needsReplies } from './source-badge.tsx';
import { choiceOf, obstacleTo, RepliesField, useOffer } from './start/replies.tsx';
import { isStep, type TimelineStep } from './timeline/timeline.ts';

interface ForkDialogProps {
  debugging: Debugging;
  step: TimelineStep;
  /** The session's recording has ended, so the fork starts on a model, or else on the user. */
  live?: boolean;
  onClose: () => void;
}

export function ForkDialog({ debugging: { journal, past, open }, step, live, onClose }: ForkDialogProps): ReactNode {
  const { id, workflow, origin, mountFilesChanged } = journal.session;
  const canRedo = isStep(
    step,
    'model.replied',
    'call.finished',
    'hook.finished',
    'automated.finished',
    'park.answered',
    'child.started',
  );
  const [when, setWhen] = useState<'redo' | 'after'>(canRedo ? 'redo' : 'after');
  const isUnsaved = useUnsaved(`workflows/${workflow}`);
  const isEdited = useChangedSources(past).length > 0 || isUnsaved;
  const [chosenVersion, setVersion] = useState<'pinned' | 'current'>();
  const version = origin === 'import' ? 'current' : (chosenVersion ?? (isEdited ? 'current' : 'pinned'));
  // Left alone, a fork keeps its source, even a recording that is no longer on disk.
  const [chosenReplies, setReplies] = useState<ReplyChoice>();
  const [stepping, setStepping] = useState(false);
  const pinned = usePinnedWorkflow(past).workflow;
  const { offer } = useOffer(workflow, pinned?.settings.model);
  const replies = chosenReplies ?? (live ? { kind: offer?.model.ready ? 'provider' : 'person' } : undefined);
  const isAsked = !pinned || needsReplies(pinned) || isEdited;
  const breakpoints = { ...useBreakpoints(workflow), stepping };

  const fork = useAction({
    async mutationFn() {
      const currentVersion = version === 'current';
      if (currentVersion) await saveWorkflow(workflow);
      const seq = when === 'redo' ? step.firstSeq - 1 : step.seq;
      return call('debug.fork', { session: id, seq, currentVersion, replies: replies ?? changedSince(), breakpoints });
    },
    onSuccess({ sessionId }) {
      onClose();
      open(sessionId);
    },
  });
  /** A step that this session copied was made with the source of the session that it came from. */
  const changedSince = (): ReplyChoice | undefined =>
    step.firstSeq <= (journal.session.fork?.seq ?? -1) + 1 ? choiceOf(journal.session.replies) : undefined;

  return (
    <Dialog
      title="Fork this session"
      description={`A new session starts from step ${journal.steps.indexOf(step) + 1}, in ${step.state}. No earlier step runs again.`}
      onClose={onClose}
      onSubmit={() => fork.mutate()}
      action={{
        label: 'Fork',
        icon: GitFork,
        busy: fork.isPending,
        disabled: !!(offer && replies && obstacleTo(replies, offer)),
      }}
    >
      <Stack>
        {canRedo && (
          <Field label="Start" group>
            <Row>
              <SegmentedControl
                label="Start"
                value={when}
                onChange={setWhen}
                options={[
                  { value: 'redo', label: 'Redo this step' },
                  { value: 'after', label: 'After this step' },
                ]}
              />
            </Row>
          </Field>
        )}
        {origin !== 'import' && (
          <Field
            label="Workflow"
            group
            hint={isEdited ? 'The workflow has changed since this step.' : 'The two are the same at present.'}
          >
            <Row>
              <SegmentedControl
                label="Workflow"
                value={version}
                onChange={setVersion}
                options={[
                  { value: 'pinned', label: 'As it was then' },
                  { value: 'current', label: 'As it is now' },
                ]}
              />
            </Row>
          </Field>
        )}
        {offer && isAsked && (
          <RepliesField offer={offer} value={replies ?? choiceOf(journal.session.replies)} onChange={setReplies} />
        )}
        <Checkbox
          label="Start paused"
          hint="To change variables or the next call first."
          checked={stepping}
          onChange={setStepping}
        />
        <Banner tone={mountFilesChanged.size > 0 ? 'warning' : 'neutral'} title="Mounts are not rewound.">
          {mountFilesChanged.size > 0 && `This session changed ${[...mountFilesChanged].slice(0, 5).join(', ')}. `}
          The fork asks before it repeats an outside effect, and inherits no approval.
          {origin === 'import' && ' An imported session forks on your own copy of the workflow.'}
        </Banner>
        {fork.error && <Banner tone="danger">{fork.error.message}</Banner>}
      </Stack>
    </Dialog>
  );
}
