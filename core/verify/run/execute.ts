import { mkdirSync, rmSync } from 'node:fs';
import { messageOf } from '#core/domain/basics/errors.ts';
import { addUsage, type ErrorCode, failure, type Job, type EvalOutcome } from '../execution/outcome.ts';
import { manifestOf } from '../fingerprint/artifactsum.ts';
import { differences, listBriefly } from '../fingerprint/differences.ts';
import type { Fingerprinter, Fingerprints } from '../fingerprint/fingerprinter.ts';
import { changedSince } from '../fingerprint/keys.ts';
import { namedFilesOf } from '../fingerprint/named-files.ts';
import { checkFileTargets, evalScope } from '../project/scope.ts';
import type { Subject } from '../store/records.ts';
import { storeOf } from '../store/verification-store.ts';
import { runCommand } from './runtime-eval.ts';

/** What a verdict is checked against before it is accepted. */
interface Recheck {
  subject: Subject;
  prepared: Fingerprints;
  fingerprinter: Fingerprinter;
}

/**
 * Executes a machine eval. A verdict comes back only if what it judged is still what the Run prepared.
 *
 * A file that was written meanwhile and ended up the same, as after `git stash` and `git stash pop`, may have been judged
 * in its other state, so the eval executes once more. If that happens again, the writer is a formatter or the like among
 * the evals: the verdict stands, with `inputsRewritten`, which spares the next execution its repeat.
 */
export async function execute(job: Job, recheck: Recheck): Promise<EvalOutcome> {
  const first = await executeOnce(job, recheck);
  if (!first.provenance?.inputsRewritten) return first;
  const earlier = storeOf(job.workspace.core).lastAttempt(job.project.root, job.evaluation.id);
  if (earlier?.provenance?.inputsRewritten) return first;
  const second = await executeOnce(job, recheck);
  return first.usage ? { ...second, usage: addUsage(first.usage, second.usage) } : second;
}

async function executeOnce(job: Job, recheck: Recheck): Promise<EvalOutcome> {
  const { project, evaluation, profile, signal } = job;
  const scope = [...evalScope(project, evaluation).values()];
  const beganAt = Date.now();
  let failing: ErrorCode = 'PREPARATION_FAILED';
  let outcome: EvalOutcome | undefined;
  try {
    checkFileTargets(project, scope);
    makeEmpty(job.outputDir);
    failing = profile.kind === 'agent' ? 'AGENT_ERROR' : 'RUNTIME_ERROR';
    outcome = await judge(job);
    if (!outcome.result) return outcome;

    failing = 'INPUT_CHANGED';
    checkFileTargets(project, scope);
    if (recheck.subject.key === null) return outcome;
    failing = 'FINGERPRINT_RECHECK_FAILED';
    const current = await recheck.fingerprinter.require(Object.keys(recheck.subject.fingerprints));
    failing = 'INPUT_CHANGED';
    requireUnchanged(recheck, current);
    const rewrote = differences(recheck.subject.namedFiles ?? {}, namedFilesOf(project, evaluation, current) ?? {});
    if (rewrote.length > 0) return { ...outcome, rewrote };
    const rewritten = current.values().some(({ writtenAt = 0 }) => writtenAt > beganAt);
    return rewritten ? { ...outcome, provenance: { ...outcome.provenance, inputsRewritten: true } } : outcome;
  } catch (error) {
    const refusal = signal.aborted
      ? failure('CANCELLED', 'The Run was cancelled.')
      : failure(failing, messageOf(error));
    return { ...refusal, usage: outcome?.usage, provenance: outcome?.provenance };
  }
}

/** A restart begins with nothing left from the attempt before. */
function makeEmpty(folder: string): void {
  if (mkdirSync(folder, { recursive: true, mode: 0o700 }) !== undefined) return;
  rmSync(folder, { recursive: true });
  mkdirSync(folder, { mode: 0o700 });
}

async function judge({ profile, ...job }: Job): Promise<EvalOutcome> {
  if (profile.kind === 'runtime') return runCommand({ ...job, profile });
  if (profile.kind === 'human') throw new Error('A Human eval is not executed.');
  const { reviewWithAgent } = await import('../review/agent.ts');
  return reviewWithAgent({ ...job, profile });
}

function requireUnchanged({ subject, prepared }: Recheck, current: Fingerprints): void {
  const changed = changedSince(subject.fingerprints, current).map((name) => {
    const [before, after] = [prepared.get(name)?.snapshot, current.get(name)?.snapshot];
    return before && after ? `${name} (${listBriefly(differences(manifestOf(before), manifestOf(after)))})` : name;
  });
  if (changed.length === 0) return;
  const advice =
    'Verify again. If the eval itself writes there, ignore those files or write to ARTIFACTIZE_OUTPUT_DIR.';
  throw new Error(`${listBriefly(changed)} changed during the Run. ${advice}`);
}
