import { Pencil, Play, RotateCw, Signature, X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Relation } from '#core/verify/declarations/model.ts';
import type { BoardArtifact, BoardEval } from '#core/verify/status/board.ts';
import { useQuery } from '#renderer/shared/api/hooks.ts';
import { Badge } from '#renderer/shared/controls/badge.tsx';
import { Button, IconButton } from '#renderer/shared/controls/button.tsx';
import { Code } from '#renderer/shared/controls/code.tsx';
import { formatCount } from '#renderer/shared/controls/format.ts';
import { Card, Muted, Row, ScrollArea, Stack, ViewHeader } from '#renderer/shared/controls/layout.tsx';
import { RelativeTime } from '#renderer/shared/controls/relative-time.tsx';
import { Banner } from '#renderer/shared/controls/states.tsx';
import { navigate } from '#renderer/shared/navigation/route.ts';
import { ChangeMark, Part, ShortList } from '#renderer/shared/verification/parts.tsx';
import { Answer } from '#renderer/shared/verification/result/findings.tsx';
import { artifactHref, declarationHref, requestHref, targetOf } from '#renderer/shared/verification/routes.ts';
import { timeAndTokens } from '#renderer/shared/verification/run-words.ts';
import { useVerify, VerifyButton } from '#renderer/shared/verification/verifying.tsx';
import {
  ARTIFACT_ICONS,
  EVAL_KINDS,
  fewOf,
  StateBadge,
  StateIcon,
  stateOf,
  STATES,
} from '#renderer/shared/verification/words.tsx';
import { ArtifactLinks } from './overview.tsx';
import shared from '#renderer/shared/verification/artifacts.module.css';
import styles from './board.module.css';

const TAIL_LINES = 8;

interface InspectorProps {
  artifact: BoardArtifact;
  all: ReadonlyMap<string, BoardArtifact>;
  relations: Relation[];
  onClose: () => void;
}

/** One Artifact: why it stands as it does, its evals, and its neighbours. */
export function Inspector({ artifact, all, relations, onClose }: InspectorProps): ReactNode {
  const { id, kind, path, state, tags, problem, changes, evals, declaration } = artifact;
  const named = (names: string[]): BoardArtifact[] =>
    [...new Set(names)].flatMap((name) => (name !== id && all.get(name)) || []);
  const needs = named(relations.filter(({ target }) => target === id).map(({ source }) => source));
  const neededBy = named(relations.filter(({ source }) => source === id).map(({ target }) => target));
  return (
    <>
      <ViewHeader title={id} icon={ARTIFACT_ICONS[kind]}>
        <IconButton
          icon={Pencil}
          label="Edit the declaration"
          keys="e"
          onClick={() => navigate(declarationHref(declaration))}
        />
        {(evals.length > 0 || needs.length > 0) && (
          <VerifyButton selection={{ kind: 'artifact', artifactId: id }}>Verify</VerifyButton>
        )}
        <IconButton icon={X} label="Back to the overview" onClick={onClose} />
      </ViewHeader>
      <ScrollArea padded role="region" aria-label={`About ${id}`}>
        <Row wrap>
          <StateBadge state={state} />
          <Muted className={shared.wrapped}>
            {kind === 'graph' ? (
              'The project’s graph'
            ) : path === '.' ? (
              'The whole workspace'
            ) : (
              <code>{kind === 'folder' ? `${path}/` : path}</code>
            )}
          </Muted>
          {tags.map((tag) => (
            <Badge key={tag}>{tag}</Badge>
          ))}
        </Row>
        {problem && (
          <Banner tone="warning" title="Its fingerprint cannot be computed.">
            {problem}
          </Banner>
        )}
        {artifact.allLeftOut && (
          <Banner tone="warning" title="None of its files is hashed.">
            They are all ignored, so no result on it is reused. Name those that count in <code>fingerprint.files</code>.
          </Banner>
        )}
        {changes && <Changes changes={changes} all={all} />}
        <Part title="Evals">
          {evals.map((evaluation) => (
            <EvalCard key={evaluation.id} evaluation={evaluation} />
          ))}
          {evals.length === 0 && (
            <Muted>
              {state === 'UNREVIEWED' ? (
                <>
                  With no eval it can never pass. <a href={declarationHref(declaration)}>Add one</a>, or set{' '}
                  <code>basis = true</code> to accept it as it is.
                </>
              ) : (
                'None. It is a basis, which is accepted as it is.'
              )}
            </Muted>
          )}
        </Part>
        {needs.length > 0 && (
          <Part title="It needs">
            <ArtifactLinks artifacts={needs} />
          </Part>
        )}
        {neededBy.length > 0 && (
          <Part title="It is needed by">
            <ArtifactLinks artifacts={neededBy} />
          </Part>
        )}
      </ScrollArea>
    </>
  );
}

function Changes({
  changes,
  all,
}: {
  changes: NonNullable<BoardArtifact['changes']>;
  all: InspectorProps['all'];
}): ReactNode {
  const { files, totalFiles, own, inputs } = changes;
  const pathsIn = (input: (typeof inputs)[number]): string[] =>
    (all.get(input.name)?.changes?.files ?? input.files).map(({ path }) => path);
  return (
    <Part title="Changed since it was verified">
      {files.length > 0 && (
        <ShortList items={files}>
          {({ path, change }) => (
            <Row>
              <ChangeMark change={change} />
              <code className={shared.wrapped}>{path}</code>
            </Row>
          )}
        </ShortList>
      )}
      {totalFiles > files.length && <Muted>{formatCount(totalFiles, 'file')} in all.</Muted>}
      {own && totalFiles === 0 && <Muted>Its fingerprint, which does not say which file it was.</Muted>}
      {inputs.length > 0 && (
        <ShortList items={inputs}>
          {(input) => (
            <Row>
              <ChangeMark change="changed" />
              <span className={shared.wrapped}>
                <a href={artifactHref(input.name)}>{input.name}</a>{' '}
                <Muted>{fewOf(pathsIn(input), 5) || 'which it needs'}</Muted>
              </span>
            </Row>
          )}
        </ShortList>
      )}
    </Part>
  );
}

function EvalCard({ evaluation }: { evaluation: BoardEval }): ReactNode {
  const { id, title, kind, state, last, pending, current, reason, blockedBy } = evaluation;
  const { verify, starting } = useVerify();
  const cost = last && kind !== 'human' && timeAndTokens(last.durationMs, last.usage?.totalTokens);
  return (
    <Card className={styles.eval} role="group" aria-label={title}>
      <Row>
        <StateIcon state={state} />
        <span className={styles.evalTitle}>{title}</span>
        {!pending && (
          <IconButton
            size="sm"
            icon={current ? RotateCw : Play}
            label={current ? `Execute ${id} again` : `Verify ${id}`}
            busy={starting}
            onClick={() => verify({ kind: 'eval', evalId: id }, current ? { force: true } : {})}
          />
        )}
      </Row>
      <Muted className={shared.wrapped}>
        {STATES[state].word} · {EVAL_KINDS[kind].word} · {id}
      </Muted>
      {blockedBy.length > 0 && (
        <Muted className={shared.wrapped}>
          {state === 'BLOCKED' ? 'Blocked by' : 'Waits for'}{' '}
          {blockedBy.slice(0, 5).map((gate, index) => (
            <span key={gate}>
              {index > 0 && ', '}
              <a href={artifactHref(targetOf(gate))}>{gate}</a>
            </span>
          ))}
          {blockedBy.length > 5 && ` and ${blockedBy.length - 5} more`}
        </Muted>
      )}
      {reason && <Muted className={shared.wrapped}>{reason}</Muted>}
      {state === 'ERROR' && <p className={shared.wrapped}>{last?.error}</p>}
      {state === 'RED' && last && <Failure requestId={last.requestId} />}
      {pending && (
        <Row>
          <Button
            size="sm"
            icon={kind === 'human' ? Signature : undefined}
            onClick={() => navigate(requestHref(pending.requestId))}
          >
            {kind === 'human' ? 'Review and sign off' : 'Watch it run'}
          </Button>
        </Row>
      )}
      {last && (
        <Muted>
          <a href={requestHref(last.requestId)}>
            {current || state === 'ERROR'
              ? 'Open the result'
              : `Last time: ${STATES[stateOf(last)].word.toLowerCase()}`}
          </a>
          {' · '}
          <RelativeTime time={last.completedAt} />
          {cost && ` · ${cost}`}
        </Muted>
      )}
    </Card>
  );
}

/** The gist of a failure: the findings, or how the command's output ended. */
function Failure({ requestId }: { requestId: string }): ReactNode {
  const { data } = useQuery('runs.request', { id: requestId });
  if (!data?.result) return null;
  if (data.profile.kind !== 'runtime') return <Answer requestId={requestId} result={data.result} />;
  return (
    <Stack gap={1}>
      <Tail requestId={requestId} stream="stdout" />
      <Tail requestId={requestId} stream="stderr" />
    </Stack>
  );
}

function Tail({ requestId, stream }: { requestId: string; stream: 'stdout' | 'stderr' }): ReactNode {
  const text = useQuery('runs.logs', { id: requestId, stream, length: 2048 }).data?.text.trimEnd();
  if (!text) return null;
  return <Code label={`The end of ${stream}`}>{text.split('\n').slice(-TAIL_LINES).join('\n')}</Code>;
}
