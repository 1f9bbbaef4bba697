import type { Command } from 'commander';
import { checkStampsEarly } from '#core/verify/fingerprint/early-stamps.ts';
import type { ProjectStatus } from '#core/verify/status/status.ts';
import type { CommandLine } from '../command-line.ts';
import { addPlanFlags, type PlanFlags, planOptions } from '../verification/options.ts';
import { paint } from '../verification/report.ts';

export function define(command: Command, line: CommandLine): void {
  addPlanFlags(command)
    .description('show what still holds, what changed, and what verify would do')
    .addHelpText('after', '\nExit codes: 0 satisfied, 1 not satisfied, 2 error.')
    .action(async (selector: string | undefined, flags: PlanFlags) => {
      line.failureExitCode = 2;
      const options = planOptions(selector, flags, { kind: 'all' });
      checkStampsEarly(line.workspace, flags.fingerprintJobs);
      const status = await line.call('artifacts.status', { ...options, strict: true });
      line.print(status, () => report(status));
      process.exitCode = status.satisfied ? 0 : 1;
    });
}

function report({ artifacts, evals, counts, satisfied }: ProjectStatus): string {
  const evalsOf = Map.groupBy(evals, ({ target }) => target);
  const lines = artifacts.flatMap(({ id, path, state, passed, total }) => [
    `${id} (${path}): ${paint(state)}${total > 0 ? ` ${passed}/${total}` : ''}`,
    ...(evalsOf.get(id) ?? []).map((evaluation) => {
      const action = evaluation.included ? evaluation.action : 'not selected';
      const { summary } = evaluation.changes ?? {};
      const reasons = new Set([evaluation.reason, ...(summary ? [summary] : [])]);
      return `  ${evaluation.id}: ${paint(evaluation.state)} [${action}] ${[...reasons].join('; ')}`;
    }),
  ]);
  return [
    ...lines,
    satisfied ? 'Satisfied.' : 'Not satisfied.',
    `Verify actions: will execute ${counts.execute}, will reuse ${counts.reuse}, wait ${counts.wait}, blocked ${counts.blocked}`,
  ].join('\n');
}
