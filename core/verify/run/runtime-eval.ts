import { messageOf } from '#core/domain/basics/errors.ts';
import { cleanOutput, logsIn, readRange, type Stream } from '#core/platform/process/output.ts';
import {
  describeEnding,
  type Ending,
  type ProcessResult,
  type RunOptions,
  runProcess,
} from '#core/platform/process/run.ts';
import { explainStorageError } from '#core/platform/storage/database.ts';
import type { Workspace } from '#core/workspace/core.ts';
import type { RuntimeProfile } from '../declarations/model.ts';
import { type ErrorCode, failure, type Job, type EvalOutcome } from '../execution/outcome.ts';
import { privateFolders } from '../execution/private-folders.ts';
import type { MaskedLog } from '../execution/secrets.ts';
import { artifactNamed, evalScope, resolveArgv, resolveCommand, workingDirectory } from '../project/scope.ts';

/** How much of the start of each log the result keeps. */
const AUDIT_BYTES = 128 * 1024;

const ERROR_OF_ENDING: Record<Exclude<Ending['kind'], 'exited'>, ErrorCode> = {
  unstarted: 'SPAWN_FAILED',
  timeout: 'TIMEOUT',
  signalled: 'ABNORMAL_EXIT',
  cancelled: 'CANCELLED',
};

/** Runs a runtime eval's command. It throws when the logs cannot be written. */
export async function runCommand(job: Job<RuntimeProfile>): Promise<EvalOutcome> {
  const { workspace, project, evaluation, profile, outputDir, signal } = job;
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
  const folders = privateFolders(outputDir, project.root, job.env, true);
  const { timeoutMs } = profile;
  const logs = logsIn(outputDir);
  const options = { command, args, cwd, env: folders.env, timeoutMs, signal };
  // Scratch that cannot be removed yet does not undo a verdict; `prune` tries again.
  const { ending, durationMs } = await runLogged(workspace, options, logs).finally(() =>
    Promise.allSettled([folders[Symbol.asyncDispose]()]),
  );
  if (ending.kind !== 'exited') {
    const advice = ending.kind === 'timeout' ? ` Its timeout_ms is ${timeoutMs}.` : '';
    return { ...failure(ERROR_OF_ENDING[ending.kind], describeEnding(ending) + advice), provenance };
  }

  const { exitCode } = ending;
  const auditOf = async (stream: Stream): Promise<{ text: string; size: number }> => {
    const { bytes, size } = readRange(logs[stream], 0, AUDIT_BYTES);
    if (size === 0) return { text: '', size };
    // Masked again, since a colour code may have stood in the middle of a secret.
    const { redactorOf } = await import('#core/workspace/config/secrets.ts');
    return { text: redactorOf(workspace)(cleanOutput(bytes)), size };
  };
  const [stdout, stderr] = [await auditOf('stdout'), await auditOf('stderr')];
  const output = {
    stdout: stdout.text,
    stderr: stderr.text,
    truncated: Math.max(stdout.size, stderr.size) > AUDIT_BYTES,
  };
  return { result: { verdict: exitCode === 0 ? 'GREEN' : 'RED', exitCode, ...output, durationMs }, provenance };
}

/** A stream's log, and the code that masks it, wait for its first byte. */
async function runLogged(
  workspace: Workspace,
  options: RunOptions & { signal: AbortSignal },
  paths: Record<Stream, string>,
): Promise<ProcessResult> {
  using open = new DisposableStack();
  const logs: Partial<Record<Stream, MaskedLog>> = {};
  const fault = new AbortController();
  let writing: Promise<typeof import('../execution/secrets.ts')> | undefined;
  const result = await runProcess({
    ...options,
    captureBytes: 0,
    signal: AbortSignal.any([options.signal, fault.signal]),
    onOutput(stream, chunk) {
      writing = (writing ?? import('../execution/secrets.ts')).then((secrets) => {
        (logs[stream] ??= open.use(new secrets.MaskedLog(workspace, paths[stream]))).write(chunk);
        return secrets;
      });
      writing.catch((error) => fault.abort(explainStorageError(error, paths[stream])));
    },
  });
  await Promise.allSettled([writing]);
  fault.signal.throwIfAborted();
  return result;
}
