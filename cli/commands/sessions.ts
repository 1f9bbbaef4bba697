import type { Command } from 'commander';
import type { Summary } from '#core/domain/session/outcome.ts';
import { type Choosing, parseStatuses } from '../chosen-sessions.ts';
import type { CommandLine } from '../command-line.ts';
import { checkWorkflow } from '../session-command.ts';
import { oneLine, usageFooter } from '../session-text.ts';

export function define(command: Command, line: CommandLine): void {
  command
    .description('list sessions, or show one with its variables')
    .argument('[session]', 'the session to show')
    .option('--workflow <slug>', "only this workflow's sessions")
    .option('--status <statuses>', 'only those with one of these statuses, as in failed,running', parseStatuses)
    .option('--all', "also sub-workflows' sessions, and those of cases")
    .action(async (session: string | undefined, { workflow, status, all }: Choosing) => {
      if (session === undefined) {
        const summaries = await line.call('sessions.list', { workflow, statuses: status, children: all, cases: all });
        if (summaries.length === 0)
          console.error(status ? 'No session fits.' : 'No sessions yet. Start one with `signalbox run`.');
        return line.print(summaries, () => summaries.map(row).join('\n'));
      }
      await checkWorkflow(line, session, workflow);
      const details = await line.call('sessions.get', { session });
      const variables = Object.entries(details.variables).map(
        ([name, { value, locked }]) => `  ${name} = ${JSON.stringify(value)}${locked ? ' (locked)' : ''}`,
      );
      line.print(details, () => [row(details), ...variables, ...usageFooter(details.usage)].join('\n'));
    });
}

function row(summary: Summary): string {
  const { sessionId, status, classification, workflow, workflowState, state, resumeAt, variableNames, exit } = summary;
  const cells = [
    sessionId,
    status.padEnd(17),
    classification.padEnd(8),
    `${workflow}/${workflowState}`,
    state && `awaiting=${state}`,
    resumeAt && `due=${resumeAt}`,
    variableNames.length > 0 && `vars=${variableNames.join(',')}`,
    summary.stoppedShort && 'stopped short',
    oneLine(summary.waitReason ?? summary.rejected ?? (exit?.success === false ? `${exit.code}: ${exit.reason}` : '')),
  ];
  return cells.filter(Boolean).join('  ');
}
