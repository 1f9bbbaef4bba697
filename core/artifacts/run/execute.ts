import { mkdirSync, rmSync } from 'node:fs';
import { cleanOutput, logsIn } from '../../process/output.ts';
import { describeEnding, type Ending, runProcess } from '../../process/run.ts';
import { messageOf } from '../../pure/errors.ts';
import { differences, listBriefly } from '../changes.ts';
import { privateFolders } from '../environment.ts';
import { manifestOf } from '../fingerprint/artifactsum.ts';
import type { Fingerprinter, Fingerprints } from '../fingerprint/fingerprinter.ts';
import { changedSince, type Subject } from '../fingerprint/keys.ts';
import type { RuntimeProfile } from '../model.ts';
import { type ErrorCode, failure, type Job, type Outcome } from '../outcome.ts';
import { artifactNamed, checkFileTargets, evalScope, resolveArgv, resolveCommand, workingDirectory } from '../scope.ts';

const ERROR_OF_ENDING: Record<Exclude<Ending['kind'], 'exited'>, ErrorCode> = {
  unstarted: 'SPAWN_FAILED',
  timeout: 'TIMEOUT',
  signalled: 'ABNORMAL_EXIT',
  cancelled: 'CANCELLED',
};

/** What a verdict is checked against before it is accepted. */
interface Recheck {
  subject: Subject;
  prepared: Fingerprints;
  fingerprinter: Fingerprinter;
}

/** Executes a machine eval. A verdict comes back only if what it judged is still what the Run prepared. Never throws. */
export async function execute(job: Job, recheck: Recheck): Promise<Outcome> {
  const { project, evaluation, profile, signal } = job;
  const scope = [...evalScope(project, evaluation).values()];
  const attempt = async (errorCode: ErrorCode, step: () => Promise<Outcome | void> | void): Promise<Outcome | void> => {
    try {
      return await step();
    } catch (error) {
      return signal.aborted ? failure('CANCELLED', 'The Run was cancelled.') : failure(errorCode, messageOf(error));
    }
  };
  const unprepared = await attempt('PREPARATION_FAILED', () => {
    checkFileTargets(project, scope);
    // A restart begins with nothing left from the attempt before.
    if (mkdirSync(job.outputDir, { recursive: true, mode: 0o700 }) !== undefined) return;
    rmSync(job.outputDir, { recursive: true });
    mkdirSync(job.outputDir, { mode: 0o700 });
  });
  if (unprepared) return unprepared;

  const outcome = (await attempt(profile.kind === 'agent' ? 'AGENT_ERROR' : 'RUNTIME_ERROR', async () => {
    if (profile.kind === 'runtime') return runCommand({ ...job, profile });
    if (profile.kind !== 'agent') throw new Error('A Human eval is not executed.');
    const { reviewWithAgent } = await import('../review/agent.ts');
    return reviewWithAgent({ ...job, profile });
  })) as Outcome;
  if (!outcome.result) return outcome;

  const refusal =
    (await attempt('INPUT_CHANGED', () => checkFileTargets(project, scope))) ??
    (await attempt('FINGERPRINT_RECHECK_FAILED', () => findChange(recheck)));
  return refusal ? { ...refusal, usage: outcome.usage, provenance: outcome.provenance } : outcome;
}

async function findChange({ subject, prepared, fingerprinter }: Recheck): Promise<Outcome | undefined> {
  if (subject.key === null) return undefined;
  const current = await fingerprinter.require(Object.keys(subject.fingerprints));
  const changed = changedSince(subject.fingerprints, current).map((name) => {
    const [before, after] = [prepared.get(name)?.snapshot, current.get(name)?.snapshot];
    return before && after ? `${name} (${listBriefly(differences(manifestOf(before), manifestOf(after)))})` : name;
  });
  if (changed.length === 0) return undefined;
  const advice =
    'Verify again. If the eval itself writes there, ignore those files or write to ARTIFACTIZE_OUTPUT_DIR.';
  return failure('INPUT_CHANGED', `${listBriefly(changed)} changed during the Run. ${advice}`);
}

async function runCommand({
  workspace,
  project,
  evaluation,
  profile,
  outputDir,
  env,
  signal,
}: Job<RuntimeProfile>): Promise<Outcome> {
  const target = artifactNamed(project, evaluation.target);
  let command: string;
  let args: string[];
  try {
    command = resolveCommand(project, target, profile.command);
    args = resolveArgv(project, evalScope(project, evaluation), profile.args);
  } catch (error) {
    return failure('PREPARATION_FAILED', messageOf(error));
  }
  const cwd = workingDirectory(project, target);
  const provenance = { argv: [command, ...args], cwd };
  const folders = privateFolders(outputDir, project.root, env, true);
  const { timeoutMs } = profile;
  const ran = await runProcess({ command, args, cwd, env: folders.env, logs: logsIn(outputDir), timeoutMs, signal });
  // Scratch that cannot be removed yet does not undo a verdict; `prune` tries again.
  await Promise.allSettled([folders[Symbol.asyncDispose]()]);

  const { ending, durationMs } = ran;
  if (ending.kind !== 'exited') {
    const advice = ending.kind === 'timeout' ? ` Its timeout_ms is ${timeoutMs}.` : '';
    return { ...failure(ERROR_OF_ENDING[ending.kind], describeEnding(ending) + advice), provenance };
  }
  const { exitCode } = ending;
  const textOf = async (bytes: Buffer): Promise<string> => {
    if (bytes.length === 0) return '';
    const { redactorOf } = await import('../../workspace/environment.ts');
    return redactorOf(workspace)(cleanOutput(bytes));
  };
  const output = {
    stdout: await textOf(ran.stdout),
    stderr: await textOf(ran.stderr),
    truncated: ran.truncated.stdout || ran.truncated.stderr,
  };
  return { result: { verdict: exitCode === 0 ? 'GREEN' : 'RED', exitCode, ...output, durationMs }, provenance };
}
