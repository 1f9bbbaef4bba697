import { type Command, InvalidArgumentError, Option } from 'commander';
import type { EvalKind } from '#core/verify/declarations/model.ts';
import { checkStampsEarly } from '#core/verify/fingerprint/early-stamps.ts';
import type { RunOptions } from '#core/verify/store/records.ts';
import type { CommandLine } from '../command-line.ts';
import { addPlanFlags, type PlanFlags, planOptions, wholeNumber } from '../verification/options.ts';

type Flags = PlanFlags &
  Pick<RunOptions, 'jobs' | 'maxExecutions' | 'reuseOnly' | 'speculate' | 'deferHuman' | 'requestKey'> & {
    wait?: boolean;
    watch?: boolean;
    timeoutMs?: number;
    detach?: boolean;
  };

const KINDS: EvalKind[] = ['runtime', 'agent', 'human'];

function kinds(value: string): EvalKind[] {
  const given = value.split(',').map((kind) => kind.trim());
  if (given.every((kind) => KINDS.includes(kind as EvalKind))) return KINDS.filter((kind) => given.includes(kind));
  throw new InvalidArgumentError(`List one or more of ${KINDS.join(', ')}, separated by commas.`);
}

export function define(command: Command, line: CommandLine): void {
  addPlanFlags(command)
    .description('run the evals whose files have changed, and reuse the rest')
    .option('--jobs <n>', 'evals to run at once (default: no limit)', wholeNumber(1))
    .option('--max-executions <n>', 'start at most this many runtime and Agent evals', wholeNumber(0))
    .option('--reuse-only <kinds>', 'never execute these kinds: runtime, agent, human', kinds)
    .option('--speculate', 'start evals before their dependencies have passed')
    .option('--defer-human', 'go on without sign-offs, unless they declare gate = "blocking"')
    .option('--request-key <key>', 'return the Run that was first started with this key')
    .option('--wait', 'wait for the outcome (the default), and for sign-offs even without a terminal')
    .option('--watch', 'wait, and print each change as it happens')
    .option('--timeout-ms <n>', 'cancel the Run if it has not ended by then', wholeNumber(1, 2_147_483_647))
    .addOption(
      new Option('--detach', 'only submit the Run, and print its id').conflicts(['wait', 'watch', 'timeoutMs']),
    )
    .addHelpText(
      'after',
      '\nExit codes: 0 satisfied, 1 RED, 2 ERROR, 3 timed out, 4 incomplete, 5 sign-offs pending, 130 interrupted, 143 terminated.',
    )
    .action((selector: string | undefined, flags: Flags) => verify(line, selector, flags));
}

async function verify(line: CommandLine, selector: string | undefined, flags: Flags): Promise<void> {
  line.failureExitCode = 2;
  const { jobs, maxExecutions, reuseOnly, speculate, deferHuman, requestKey } = flags;
  const options = {
    ...planOptions(selector, flags),
    jobs,
    maxExecutions,
    reuseOnly,
    speculate,
    deferHuman,
    requestKey,
    unattended: !waitsForPeople(flags) || undefined,
  };
  checkStampsEarly(line.workspace, flags.fingerprintJobs);
  const { Watcher } = await import('../verification/watcher.ts');
  using watcher = new Watcher(line, flags.watch ?? false);
  const { id, status } = await line.call('runs.startDetachable', options);
  try {
    if (!flags.detach) return await watcher.conclude(id, { timeoutMs: flags.timeoutMs, owns: true });
  } finally {
    await line.call('runs.detach', { id });
  }
  line.print({ run: id, state: status }, () => `Run ${id}: ${status}\nFollow it with: signalbox runs watch ${id}`);
}

/** Nobody would see a Run in CI or in a script wait for a sign-off, so there it ends instead. */
function waitsForPeople({ detach, wait, watch }: Flags): boolean {
  if (detach) return true;
  if (!['', '0', 'false'].includes(process.env.CI ?? '')) return false;
  return Boolean(wait || watch || process.stdout.isTTY || process.stderr.isTTY);
}
