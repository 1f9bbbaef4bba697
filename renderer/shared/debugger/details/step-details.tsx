import { Eye, FileCode, GitFork } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { chosenBy } from '#core/domain/session/choices.ts';
import type { EventOf } from '#core/domain/session/events.ts';
import { describeCorrection, standingApprovals } from '#core/domain/session/progress.ts';
import { workflowFile } from '#core/domain/workflow/spec.ts';
import { call } from '../../api/call.ts';
import { Button } from '../../controls/button.tsx';
import { formatCount, formatDateTime, formatDuration, formatTokens } from '../../controls/format.ts';
import { Disclosure, Facts, Muted, Row } from '../../controls/layout.tsx';
import { Markdown } from '../../controls/markdown.tsx';
import { Banner } from '../../controls/states.tsx';
import { toast } from '../../controls/toast.tsx';
import { Instructions } from '../../decisions/question.tsx';
import type { revealInText } from '../../documents/text-pane.ts';
import { hrefOf } from '../../navigation/route.ts';
import { useMay, useWorkspace } from '../../navigation/workspace.ts';
import { RunSummary } from '../../verification/run-summary.tsx';
import { useBreakpoints } from '../breakpoints.tsx';
import type { Debugging } from '../debugging.ts';
import { useWholeTexts } from '../feed.ts';
import { ForkDialog } from '../fork-dialog.tsx';
import { revealAsEdited } from '../reveal.ts';
import { showSession } from '../shown.ts';
import { costOf } from '../status.tsx';
import type { TimelineStep } from '../timeline/timeline.ts';
import { MOVERS, sentence, wordsOf } from '../timeline/words.ts';
import { FileList, Images } from './files.tsx';
import { Labelled, LabelledValue } from './labelled.tsx';
import { RefusalView } from './refusal.tsx';
import { ReplyRequestDialog } from './request.tsx';
import styles from '../debugger.module.css';

interface StepProps {
  debugging: Debugging;
  step: TimelineStep;
}

export function StepDetails({ debugging, step }: StepProps): ReactNode {
  const { journal } = debugging;
  const { icon: Icon, tone = 'neutral', title } = wordsOf(step);
  const { usage, durationMs } = step;
  const [forking, setForking] = useState(false);
  const mayFork = useMay('edit') && !journal.session.parent && step.state !== '';
  useWholeTexts(journal, step.clipped);
  return (
    <>
      <div className={styles.heading} data-tone={tone}>
        <Icon size={14} />
        <h3>{title}</h3>
        {mayFork && (
          <Button size="sm" icon={GitFork} onClick={() => setForking(true)}>
            Fork…
          </Button>
        )}
      </div>
      <Particulars debugging={debugging} step={step} />
      <Facts
        facts={{
          State: step.state || undefined,
          When: formatDateTime(step.at),
          Took: durationMs !== undefined && formatDuration(durationMs),
          'Tokens in':
            usage &&
            `${formatTokens(usage.inputTokens)}${usage.cacheReadTokens ? `, of which ${formatTokens(usage.cacheReadTokens)} cached` : ''}`,
          'Tokens out': usage && formatTokens(usage.outputTokens),
          Cost: usage && (usage.costUsd === undefined ? 'Not known' : costOf(usage)),
        }}
      />
      {forking && <ForkDialog debugging={debugging} step={step} onClose={() => setForking(false)} />}
    </>
  );
}

/** Opens a place in the text, with this session under it. */
function revealerOf({ journal: { session } }: Debugging): typeof revealInText {
  return (file, place) => {
    showSession(session.workflow, session.id);
    revealAsEdited(session, file, place).catch(toast.error);
  };
}

function Particulars({ debugging, step }: StepProps): ReactNode {
  const { id, workflow } = debugging.journal.session;
  const { event } = step;
  const workspace = useWorkspace().id;
  const source = (label: string, file: string | undefined, field?: string): ReactNode => (
    <Row>
      <Button size="sm" icon={FileCode} onClick={() => revealerOf(debugging)(workflowFile(workflow, file), field)}>
        {label}
      </Button>
    </Row>
  );
  switch (event.type) {
    case 'turn.opened':
      return (
        <>
          <Facts facts={{ Trigger: event.trigger }} />
          {source('Show the state', undefined, `states.${event.state}`)}
        </>
      );
    case 'state.entered':
      return (
        <>
          <Facts facts={{ From: step.from, 'Moved by': MOVERS[event.via], Reason: event.reason }} />
          {source('Show the state', undefined, `states.${event.state}`)}
        </>
      );
    case 'model.replied':
      return <Reply session={id} seq={step.seq} event={event} />;
    case 'call.finished':
      return <CallDetails debugging={debugging} step={step} event={event} />;
    case 'hook.finished': {
      const { verdict, reason, attemptsLeft, state, phase, label, runId } = event;
      const [summary, ...details] = reason?.split('\n') ?? [];
      const isScript = /\.m?js$/.test(label);
      return (
        <>
          <Banner tone={wordsOf(step).tone} title={sentence(`the ${wordsOf(step).text}`)}>
            {reason !== verdict && summary}{' '}
            {attemptsLeft !== undefined && `(${formatCount(attemptsLeft, 'attempt')} left)`}
          </Banner>
          <LabelledValue label="Details" value={details.join('\n').trim() || undefined} />
          {runId && <RunSummary workspace={workspace} runId={runId} />}
          <LabelledValue label="Console" value={event.console?.join('\n') || undefined} />
          {isScript ? source('Show the script', label) : source('Show the hook', undefined, `states.${state}.${phase}`)}
        </>
      );
    }
    case 'automated.finished':
      return (
        <>
          {event.error && <Banner tone="danger">{event.error}</Banner>}
          <LabelledValue label="Console" value={event.console?.join('\n') || undefined} />
          {event.script && source('Show the script', event.script)}
        </>
      );
    case 'child.started':
      return (
        <>
          {event.mocked ? (
            <Muted>A mock answered, so there is no session.</Muted>
          ) : (
            <a href={hrefOf(['sessions', event.child])}>Open the sub-workflow's session</a>
          )}
          {step.result?.reason && <Banner tone="danger">{step.result.reason}</Banner>}
          <Arguments args={event.args} />
        </>
      );
    case 'variables.set':
      return <Arguments args={event.values} />;
    case 'file.changed':
      return <FileList files={[{ path: event.path, ...event.content }]} />;
    case 'park.opened': {
      const { park } = event;
      return (
        <>
          <Instructions park={park} />
          {'evidence' in park && <FileList files={park.evidence} />}
        </>
      );
    }
    case 'park.answered': {
      const { comment, unlisted, override, evidence, corrections } = event.answer;
      return (
        <>
          <Facts
            facts={{
              Choice: chosenBy(step.park, event.answer).description,
              Comment: comment,
              'Also approved by':
                standingApprovals(event.answer)
                  .map(({ by }) => by)
                  .join(', ') || undefined,
              Corrections: corrections?.map(describeCorrection).join('; '),
            }}
          />
          {override && <Banner tone="warning">The folder’s owner settled this past its rules.</Banner>}
          {unlisted && !override && <Banner tone="warning">This person is not among the state's approvers.</Banner>}
          {evidence && <FileList files={evidence} />}
        </>
      );
    }
    case 'session.forked':
      return (
        <p>
          Forked from <a href={hrefOf(['sessions', event.from])}>another session</a>. Mounts were not rewound.{' '}
          <a href={hrefOf(['sessions', event.from], { compare: id })}>Compare the two</a>
        </p>
      );
    case 'artifact.verified':
      return (
        <>
          <p>{sentence(wordsOf(step).text ?? '')}</p>
          <RunSummary workspace={workspace} runId={event.runId} />
        </>
      );
    case 'failure.noted':
      return <Banner tone="danger">{event.reason}</Banner>;
    default: {
      const { text, note } = wordsOf(step);
      return <p className={styles.verbatim}>{'text' in event ? event.text : (note ?? text)}</p>;
    }
  }
}

function Arguments({ args }: { args: JsonObject }): ReactNode {
  return Object.entries(args).map(([name, value]) => <LabelledValue key={name} label={name} value={value} />);
}

function Reply({ session, seq, event }: { session: string; seq: number; event: EventOf<'model.replied'> }): ReactNode {
  const { text, reasoning = [], toolCalls = [] } = event.message;
  const thoughts = reasoning.map((part) => part.text).join('\n\n');
  const [showing, setShowing] = useState(false);
  return (
    <>
      {event.truncated && <Banner tone="warning">The reply was cut off at the model's output limit.</Banner>}
      {thoughts && (
        <Disclosure title="Reasoning" defaultOpen={!text}>
          <Muted className={styles.verbatim}>{thoughts}</Muted>
        </Disclosure>
      )}
      {text && <Markdown>{text}</Markdown>}
      <Row>
        <Button size="sm" icon={Eye} onClick={() => setShowing(true)}>
          Request and reply
        </Button>
      </Row>
      <Facts facts={{ From: event.model, Calls: toolCalls.map(({ name }) => name).join(', ') || undefined }} />
      {showing && <ReplyRequestDialog session={session} seq={seq} onClose={() => setShowing(false)} />}
    </>
  );
}

function CallDetails({ debugging, step, event }: StepProps & { event: EventOf<'call.finished'> }): ReactNode {
  const { id, workflow, parent } = debugging.journal.session;
  const { refusal, text, status, caller, outside } = event;
  const breakpoints = useBreakpoints(workflow);
  const files =
    step.changes?.flatMap((change) =>
      change.type === 'file.changed' ? { path: change.path, ...change.content } : [],
    ) ?? [];
  async function retry(): Promise<void> {
    const { sessionId } = await call('debug.fork', {
      session: id,
      seq: step.firstSeq - 1,
      currentVersion: true,
      breakpoints,
    });
    debugging.open(sessionId);
  }
  return (
    <>
      {refusal && (
        <RefusalView
          refusal={refusal}
          workflow={workflow}
          reveal={revealerOf(debugging)}
          retry={parent ? undefined : retry}
        />
      )}
      <Arguments args={step.args ?? {}} />
      <LabelledValue
        label={{ ok: 'Result', error: 'Error', refused: `What the ${caller} was told` }[status]}
        value={text}
      />
      {event.images && (
        <Labelled label="Images in the result">
          <Images images={event.images} />
        </Labelled>
      )}
      {files.length > 0 && (
        <Labelled label="Files changed">
          <FileList files={files} />
        </Labelled>
      )}
      <Facts
        facts={{
          'Called by': caller !== 'agent' && `A ${caller === 'code' ? 'code state' : caller}`,
          'Answered by':
            outside !== undefined &&
            (outside === 'real' ? 'The real tool' : outside === 'mock' ? 'A mock' : 'The recording'),
        }}
      />
    </>
  );
}
