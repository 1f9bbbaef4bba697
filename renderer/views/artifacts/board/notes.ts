import type { BoardArtifact } from '#core/verify/status/board.ts';
import { formatCount } from '#renderer/shared/controls/format.ts';
import { targetOf } from '#renderer/shared/verification/routes.ts';
import { fewOf } from '#renderer/shared/verification/words.tsx';

/** Why an Artifact is in its state, in a few words. */
export function noteOn({ id, state, evals, changes, problem, total }: BoardArtifact): string {
  if (problem) return problem;
  const culprits = evals.filter((evaluation) => evaluation.state === state);
  const others = new Set(culprits.flatMap(({ blockedBy }) => blockedBy.map(targetOf)));
  others.delete(id);
  const titles = fewOf(
    culprits.map(({ title }) => title),
    1,
  );
  switch (state) {
    case 'STALE':
      return changes ? describeChanges(changes) : (culprits[0]?.reason ?? '');
    case 'ERROR':
      return culprits[0]?.last?.error ?? '';
    case 'RED':
      return `Not met: ${titles}`;
    case 'BLOCKED':
      return `${fewOf([...others])} failed`;
    case 'WAIT_DEPENDENCY':
      return `Waits for ${fewOf([...others])}`;
    case 'INCOMPLETE':
      return 'Something it needs has not passed';
    case 'BASIS':
      return 'Accepted without review';
    case 'UNREVIEWED':
      return total === 0 ? 'It declares no evals' : `${formatCount(culprits.length, 'eval')} never run`;
    case 'GREEN':
      return total === 1 ? (evals[0]?.title ?? '') : `All ${total} evals hold`;
    default:
      return titles;
  }
}

function describeChanges({ files: [file], totalFiles, own, inputs }: NonNullable<BoardArtifact['changes']>): string {
  const named = inputs.map(({ name, files }) => (files.length === 1 ? `${files[0]?.path} in ${name}` : name));
  if (!file) return own ? 'Its fingerprint changed' : `${fewOf(named)} changed`;
  return totalFiles === 1 ? `${file.path} ${file.change}` : `${file.path} and ${totalFiles - 1} more changed`;
}
