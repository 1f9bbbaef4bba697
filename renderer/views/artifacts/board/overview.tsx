import type { ReactNode } from 'react';
import type { Board, BoardArtifact } from '#core/verify/status/board.ts';
import { formatCount } from '#renderer/shared/controls/format.ts';
import { Muted, ScrollArea, Stack, ViewHeader } from '#renderer/shared/controls/layout.tsx';
import { Part, ShortList, StateBar } from '#renderer/shared/verification/parts.tsx';
import { artifactHref } from '#renderer/shared/verification/routes.ts';
import { timeAndTokens } from '#renderer/shared/verification/run-words.ts';
import { VerifyButton } from '#renderer/shared/verification/verifying.tsx';
import { type State, StateIcon } from '#renderer/shared/verification/words.tsx';
import { noteOn } from './notes.ts';
import shared from '#renderer/shared/verification/artifacts.module.css';
import styles from './board.module.css';

const GROUPS: [title: string, belongs: (artifact: BoardArtifact) => boolean][] = [
  ['No fingerprint', ({ problem }) => problem !== undefined],
  ['Did not pass', ({ state }) => state === 'RED' || state === 'ERROR'],
  ['Waiting for your sign-off', ({ state }) => state === 'WAITING_HUMAN'],
  ['Running', ({ state }) => state === 'RUNNING'],
  ['Stale', ({ state }) => state === 'STALE'],
  ['Not verified yet', ({ state }) => state === 'UNREVIEWED'],
  ['Held up by others', ({ state }) => ['BLOCKED', 'WAIT_DEPENDENCY', 'INCOMPLETE'].includes(state)],
];

export function countStates(artifacts: readonly BoardArtifact[]): Partial<Record<State, number>> {
  const counts: Partial<Record<State, number>> = {};
  for (const { state } of artifacts) counts[state] = (counts[state] ?? 0) + 1;
  return counts;
}

/** The inspector while nothing is selected: how the project stands, and what to look at first. */
export function Overview({ board: { artifacts, counts, saved } }: { board: Board }): ReactNode {
  const satisfied = artifacts.filter((artifact) => artifact.satisfied).length;
  const groups = Map.groupBy(artifacts, (artifact) => GROUPS.find(([, belongs]) => belongs(artifact))?.[0]);
  const left = counts.evals - counts.reuse;
  return (
    <>
      <ViewHeader title="Overview" />
      <ScrollArea padded>
        <Stack gap={2}>
          <p className={styles.headline}>
            {satisfied === artifacts.length
              ? 'Everything is verified'
              : `${satisfied.toLocaleString('en')} of ${formatCount(artifacts.length, 'Artifact')} verified`}
          </p>
          <div className={styles.rounded}>
            <StateBar counts={countStates(artifacts)} />
          </div>
          <Muted>
            {left > 0 && `${formatCount(left, 'eval has', 'evals have')} no current result. `}
            {counts.reuse > 0 &&
              `${formatCount(counts.reuse, 'result still holds', 'results still hold')}, which saves ${timeAndTokens(saved.ms, saved.tokens)} in each Run.`}
          </Muted>
        </Stack>
        {GROUPS.map(([title]) => {
          const members = groups.get(title);
          return (
            members && (
              <Part key={title} title={title}>
                <ArtifactLinks artifacts={members} />
              </Part>
            )
          );
        })}
      </ScrollArea>
    </>
  );
}

/** The inspector for several Artifacts. */
export function Several({ artifacts }: { artifacts: BoardArtifact[] }): ReactNode {
  return (
    <>
      <ViewHeader title={`${artifacts.length.toLocaleString('en')} selected`}>
        <VerifyButton selection={{ kind: 'artifacts', artifactIds: artifacts.map(({ id }) => id) }}>
          Verify these
        </VerifyButton>
      </ViewHeader>
      <ScrollArea padded>
        <ArtifactLinks artifacts={artifacts} first={12} />
      </ScrollArea>
    </>
  );
}

export function ArtifactLinks({
  artifacts,
  first = 5,
}: {
  artifacts: readonly BoardArtifact[];
  first?: number;
}): ReactNode {
  return (
    <ShortList items={artifacts} first={first}>
      {(artifact) => (
        <a className={styles.attention} href={artifactHref(artifact.id)}>
          <StateIcon state={artifact.state} />
          <span className={shared.clipped}>{artifact.id}</span>
          <Muted className={shared.clipped}>{noteOn(artifact)}</Muted>
        </a>
      )}
    </ShortList>
  );
}
