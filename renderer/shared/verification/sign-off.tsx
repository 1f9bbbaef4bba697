import { RefreshCw, UserRound } from 'lucide-react';
import type { ReactNode } from 'react';
import type { RequestView } from '#core/verify/run/views.ts';
import type { OpenBriefing } from '#core/verify/sign-off/briefing.ts';
import { useMutation, useQuery } from '../api/hooks.ts';
import { Button } from '../controls/button.tsx';
import { JsonView } from '../controls/code.tsx';
import { Disclosure, Muted, Row, Stack } from '../controls/layout.tsx';
import { Markdown } from '../controls/markdown.tsx';
import { RelativeTime } from '../controls/relative-time.tsx';
import { Banner, QueryView } from '../controls/states.tsx';
import { Answer, Findings } from './result/findings.tsx';
import { Evidence } from './sign-off/evidence.tsx';
import { HumanTools } from './sign-off/tools.tsx';
import { VerdictForm } from './sign-off/verdict-form.tsx';
import styles from './sign-off/sign-off.module.css';

interface SignOffProps {
  /** A workspace id. */
  workspace: string;
  requestId: string;
  /** This user has answered it, or has closed an outdated one and started the Run `nextRunId` to ask anew. */
  onDone?: (nextRunId?: string) => void;
}

/** One sign-off, from question to verdict; once it has ended, how. It has no title bar, and scrolls in its parent. */
export function SignOff({ workspace, requestId, onDone }: SignOffProps): ReactNode {
  const query = useQuery('reviews.briefing', { requestId }, { workspace, topics: ['inbox', 'files', 'workspaces'] });
  return (
    <QueryView query={query}>
      {(briefing) => (
        <div key={requestId} className={styles.signOff}>
          {briefing.open ? (
            <Open {...{ workspace, requestId, briefing, onDone }} />
          ) : (
            <Ended workspace={workspace} request={briefing.request} />
          )}
        </div>
      )}
    </QueryView>
  );
}

function Open({ briefing, onDone, ...act }: SignOffProps & { briefing: OpenBriefing }): ReactNode {
  const { workspace, requestId } = act;
  const { signOff, reviewer, obstacle, previous } = briefing;
  const { instruction: _shown, ...criteria } = signOff.payload;
  const unclaim = useMutation('reviews.unclaim', { workspace });
  const holder = signOff.claim?.reviewer;
  const isTaken = holder !== undefined && holder !== reviewer;
  const release = (label: string): ReactNode => (
    <Button size="sm" busy={unclaim.isPending} onClick={() => unclaim.mutate({ requestId, reviewer: holder })}>
      {label}
    </Button>
  );
  return (
    <>
      {obstacle && <Obstacle {...act} briefing={briefing} onDone={onDone} />}
      {isTaken && (
        <Banner tone="warning" icon={UserRound} action={release('Take over')}>
          {holder} began reviewing this <RelativeTime time={signOff.claim?.claimedAt ?? ''} />.
        </Banner>
      )}
      <Stack gap={2}>
        <Markdown>{briefing.instruction}</Markdown>
        {Object.keys(criteria).length > 0 && <JsonView label="Further criteria" value={criteria} maxHeight={200} />}
      </Stack>
      <Evidence workspace={workspace} briefing={briefing} />
      {previous && (
        <Disclosure
          title={`${previous.reviewer} ${previous.verdict === 'GREEN' ? 'approved' : 'rejected'} ${previous.sameFiles ? 'these same files before' : 'an earlier version'}`}
          detail={<RelativeTime time={previous.decidedAt} />}
          defaultOpen={previous.verdict === 'RED'}
        >
          {Object.keys(previous.fields).length > 0 ? (
            <Findings result={previous.fields} schema={briefing.schemas[previous.verdict]} />
          ) : (
            <Muted>They added no remarks.</Muted>
          )}
        </Disclosure>
      )}
      <HumanTools {...act} tools={briefing.tools} disabled={isTaken || obstacle !== undefined} />
      <VerdictForm {...act} briefing={briefing} disabled={isTaken || obstacle !== undefined} onDone={onDone} />
      {holder === reviewer && (
        <Row>
          <Muted>Others can see that you are reviewing this.</Muted>
          {release('Leave it to them')}
        </Row>
      )}
    </>
  );
}

function Obstacle({ workspace, requestId, briefing, onDone }: SignOffProps & { briefing: OpenBriefing }): ReactNode {
  const { obstacle, signOff } = briefing;
  const askAgain = useMutation('reviews.askAgain', { workspace, onSuccess: ({ runId }) => onDone?.(runId) });
  if (obstacle?.kind === 'unreadable') {
    return (
      <Banner tone="danger" title="This cannot be answered until the project can be read.">
        {obstacle.message}
      </Banner>
    );
  }
  return (
    <Banner
      tone="warning"
      title="This is out of date."
      action={
        <Button size="sm" icon={RefreshCw} busy={askAgain.isPending} onClick={() => askAgain.mutate({ requestId })}>
          Verify {signOff.target} again
        </Button>
      }
    >
      {obstacle?.message} What you have typed is kept.
    </Banner>
  );
}

function Ended({ workspace, request }: { workspace: string; request: RequestView }): ReactNode {
  const { id, result, provenance, producedAt, error, status } = request;
  if (!result)
    return <Banner tone="neutral">{error ?? `This sign-off is not waiting for anyone. It is ${status}.`}</Banner>;
  const approved = result.verdict === 'GREEN';
  return (
    <>
      <Banner tone={approved ? 'success' : 'danger'}>
        <Row gap={1} wrap>
          <strong>
            {approved ? 'Approved' : 'Rejected'} by {provenance?.reviewer as string}
          </strong>
          {producedAt && <RelativeTime time={producedAt} />}
        </Row>
      </Banner>
      <Answer requestId={id} workspace={workspace} result={result} />
    </>
  );
}
