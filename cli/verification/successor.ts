import { fork } from 'node:child_process';
import type { RunOptions, RunRecord } from '#core/artifacts/run/records.ts';
import { type ErrorData, SignalboxError } from '#core/pure/errors.ts';
import type { CommandLine } from '../command-line.ts';

/** A new Run, or one that `owner` has paused. */
export type Errand = { submit: RunOptions; isFirst: boolean } | { adopt: string; owner: string };

export type Answer = { run: RunRecord } | { error: ErrorData };

export interface Successor {
  /** The Run, which is now the successor's. */
  run: RunRecord;
  /** Resolves when the successor has left, as it does at the Run's end. */
  gone: Promise<unknown>;
}

/** Has a detached process carry a Run out, which therefore outlives this one. */
export async function startSuccessor({ core, workspace }: CommandLine, errand: Errand): Promise<Successor> {
  const child = fork(process.argv[1] ?? '', ['runs', 'carry', '--repo', workspace.root], {
    env: { ...core.env, SIGNALBOX_HOME: core.home },
    execArgv: [],
    stdio: 'ignore',
    detached: true,
  });
  const gone = new Promise((resolve) => child.on('error', resolve).on('disconnect', resolve));
  child.send(errand);
  const answered = new Promise<Answer>((resolve) => child.once('message', resolve));
  const answer = await Promise.race([answered, gone.then(() => undefined)]);
  child.unref();
  child.channel?.unref();
  if (!answer) throw new SignalboxError('spawn-failed', 'The background process ended before it had taken the Run.');
  if ('error' in answer) throw new SignalboxError(answer.error.code, answer.error.message);
  return { run: answer.run, gone };
}
