import { Info } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { RequestView } from '#core/verify/run/views.ts';
import { useQuery } from '../../api/hooks.ts';
import { Button, IconButton } from '../../controls/button.tsx';
import { formatCount, formatDateTime, formatTokens } from '../../controls/format.ts';
import { Facts, Muted, ScrollArea, ViewHeader } from '../../controls/layout.tsx';
import { Markdown } from '../../controls/markdown.tsx';
import { Popover } from '../../controls/popover.tsx';
import { RelativeTime } from '../../controls/relative-time.tsx';
import { Banner, EmptyState, QueryView } from '../../controls/states.tsx';
import { Tabs } from '../../controls/tabs.tsx';
import { navigate } from '../../navigation/route.ts';
import { useWorkspace } from '../../navigation/workspace.ts';
import { Part } from '../parts.tsx';
import { artifactHref, requestHref } from '../routes.ts';
import { timeAndTokens } from '../run-words.ts';
import { SignOff } from '../sign-off.tsx';
import { showRun } from '../verifying.tsx';
import { EVAL_KINDS, fewOf, StateBadge, stateOf, STATES } from '../words.tsx';
import { Conversation } from './conversation.tsx';
import { Answer } from './findings.tsx';
import { LogView } from './log-view.tsx';
import styles from './result.module.css';

/** One request of a Run: its state, how its result was made, and its log, findings or sign-off. It fills a pane. */
export function RequestDetail({ id }: { id: string }): ReactNode {
  const query = useQuery('runs.request', { id }, { topics: ['runs'] });
  return (
    <QueryView query={query}>
      {(request) => (
        <>
          <ViewHeader title={request.title} icon={EVAL_KINDS[request.profile.kind].icon}>
            <StateBadge state={stateOf(request)} />
            <Popover label="Details" align="end" trigger={<IconButton icon={Info} label="Details" />}>
              <Details request={request} />
            </Popover>
          </ViewHeader>
          <Origin request={request} />
          {stateOf(request) === 'ERROR' && (
            <Banner
              flush
              tone="danger"
              title="No verdict."
              action={
                request.errorCode === 'AUTHENTICATION' && (
                  <Button size="sm" onClick={() => navigate('/settings/models')}>
                    Open Settings
                  </Button>
                )
              }
            >
              {request.error}
            </Banner>
          )}
          <Body key={id} request={request} />
        </>
      )}
    </QueryView>
  );
}

function makerOf({ profile, provenance }: RequestView): string | undefined {
  if (profile.kind === 'runtime') return [profile.command, ...profile.args].join(' ');
  return profile.kind === 'agent'
    ? `${profile.model} (${profile.backend})`
    : (provenance?.reviewer as string | undefined);
}

/** When and by what the result was made, and what making or reusing it cost or saved. */
function Origin({ request }: { request: RequestView }): ReactNode {
  const { profile, source, startedAt, producedAt, durationMs, usage, result, target, evalId } = request;
  const maker = makerOf(request);

  const cost = profile.kind !== 'human' && durationMs !== null && timeAndTokens(durationMs, usage?.totalTokens);
  return (
    <div className={styles.origin}>
      <a href={artifactHref(target)}>{evalId}</a>
      {maker && (profile.kind === 'runtime' ? <code title={maker}>{maker}</code> : <span>by {maker}</span>)}
      {typeof result?.exitCode === 'number' && <span>exit code {result.exitCode}</span>}
      {producedAt ? (
        <RelativeTime time={producedAt} />
      ) : (
        startedAt && (
          <span>
            {profile.kind === 'human' ? 'asked' : 'started'} <RelativeTime time={startedAt} />
          </span>
        )
      )}
      {source ? (
        <span>
          <a href={requestHref(source.requestId)}>
            {source.madeBy
              ? `From the team store (${source.madeBy})`
              : source.kind === 'cache'
                ? 'Reused'
                : 'Shared with another Run'}
          </a>
          {cost && `, which saved ${cost}`}
        </span>
      ) : (
        cost && <span>took {cost}</span>
      )}
    </div>
  );
}

function Details({ request }: { request: RequestView }): ReactNode {
  const { id, argv, cwd, key, fingerprint, producedAt, usage, errorCode, provenance } = request;
  const code = (text?: string | null): ReactNode => (text ? <code>{text}</code> : undefined);
  return (
    <div className={styles.details}>
      <Facts
        facts={{
          Request: code(id),
          Made: producedAt ? formatDateTime(producedAt) : undefined,
          'Error code': code(errorCode),
          Command: code(argv?.join(' ')),
          Folder: code(cwd),
          Tokens: usage
            ? `${formatTokens(usage.inputTokens)} in, ${formatTokens(usage.outputTokens)} out, ${formatTokens(usage.cacheReadTokens)} cached`
            : undefined,
          'Tool pins': code(provenance?.executionPaths ? JSON.stringify(provenance.executionPaths) : undefined),
          Fingerprint: code(fingerprint),
          'Reuse key': code(key) ?? 'None, so this result is never reused',
        }}
      />
    </div>
  );
}

function Body({ request }: { request: RequestView }): ReactNode {
  const { id, profile, status, executionId, completedAt } = request;
  const workspace = useWorkspace();
  if (executionId === null) return stateOf(request) === 'ERROR' ? null : <NotStarted request={request} />;
  const running = completedAt === null;
  if (profile.kind === 'runtime') return <LogView requestId={id} running={running} failed={status === 'RED'} />;
  if (profile.kind === 'agent') {
    const neverAsked = stateOf(request) === 'ERROR' && !request.provenance?.sessionId;
    return !neverAsked && <AgentReview request={request} running={running} />;
  }
  return (
    <ScrollArea padded>
      {stateOf(request) !== 'ERROR' && (
        <SignOff workspace={workspace.id} requestId={id} onDone={(next) => next && showRun(next)} />
      )}
    </ScrollArea>
  );
}

function NotStarted({ request }: { request: RequestView }): ReactNode {
  const { blockedBy, blockedReason } = request;
  const state = stateOf(request);
  const reasons: Partial<Record<typeof state, string>> = {
    BLOCKED: `It does not start, because ${fewOf(blockedBy, 3)} did not pass.`,
    WAIT_DEPENDENCY: `${fewOf(blockedBy, 3)} must pass first.`,
    CANCELLED: 'The Run was cancelled before this started.',
    INTERRUPTED: 'Signalbox closed before this started.',
    BUDGET_EXHAUSTED: 'The Run had used all the executions that it was allowed.',
    STALE: 'No stored result matches, and this Run only reuses evals of this kind.',
  };
  return (
    <EmptyState icon={STATES[state].icon} title="Not started">
      {reasons[state] ?? blockedReason}
    </EmptyState>
  );
}

function AgentReview({ request, running }: { request: RequestView; running: boolean }): ReactNode {
  const { id, result, payload, provenance } = request;
  const [chosen, choose] = useState<'findings' | 'conversation'>();
  const tab = chosen ?? (result ? 'findings' : 'conversation');
  const calls = provenance?.toolCalls;
  return (
    <Tabs
      label="Review"
      value={tab}
      onChange={choose}
      tabs={[
        { value: 'findings', label: 'Findings' },
        {
          value: 'conversation',
          label: 'Conversation',
          detail: typeof calls === 'number' && <Muted>{formatCount(calls, 'tool call')}</Muted>,
        },
      ]}
    >
      {tab === 'conversation' ? (
        <Conversation requestId={id} running={running} waiting={request.blockedReason} />
      ) : (
        <ScrollArea padded>
          {result && Object.keys(result).length > 1 ? (
            <Answer requestId={request.id} result={result} />
          ) : (
            <Muted>
              {result
                ? `The eval's ${result.verdict === 'GREEN' ? 'pass' : 'fail'}_schema asks for nothing beside the verdict. To learn more, ask in the conversation.`
                : 'There is no verdict.'}
            </Muted>
          )}
          <Part title="Instruction">
            <Markdown>{payload.instruction}</Markdown>
          </Part>
        </ScrollArea>
      )}
    </Tabs>
  );
}
