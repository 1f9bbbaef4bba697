import type { Command } from 'commander';
import type { GuaranteeResult } from '#core/features/checks/proofs.ts';
import type { CommandLine } from '../command-line.ts';

const LABELS: Record<GuaranteeResult['status'], string> = {
  holds: 'holds',
  broken: 'BROKEN',
  'not-proved': 'NOT PROVED',
  invalid: 'INVALID',
};

export function define(command: Command, line: CommandLine): void {
  command
    .description('prove the guarantees in signalbox.toml, or show a route that breaks one')
    .argument('[workflow]', 'its slug (default: every workflow)')
    .action(async (workflow?: string) => {
      const guarantees = await line.call('workflows.prove', { workflow });
      const holding = guarantees.filter(({ status }) => status === 'holds').length;
      const proved = holding === guarantees.length;
      line.print({ proved, guarantees }, () =>
        guarantees.length === 0
          ? `There is nothing to prove: signalbox.toml has no [[guarantees]]${workflow ? ` for ${workflow}` : ''}.`
          : [...guarantees.flatMap(linesOf), '', `${holding} of ${guarantees.length} proved`].join('\n'),
      );
      if (!proved) process.exitCode = 1;
    });
}

function linesOf({ guarantee, text, line, status, message, route = [] }: GuaranteeResult): string[] {
  return [
    `${LABELS[status].padEnd(10)} ${guarantee.workflow}: ${text} (signalbox.toml:${line})`,
    ...(message ? [`  ${message}`] : []),
    ...route.flatMap((step, index) => [
      `  ${index + 1}. ${step.text}${step.file ? ` (${step.file}:${step.line})` : ''}`,
      ...(step.doubt ? [`     Undecided: ${step.doubt}.`] : []),
    ]),
  ];
}
