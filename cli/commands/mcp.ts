import type { Command } from 'commander';
import type { CommandLine } from '../command-line.ts';

export function define(command: Command, line: CommandLine): void {
  command
    .summary('serve a coding agent over MCP')
    .description(
      'Serve the Model Context Protocol on stdin and stdout, until stdin closes. A coding agent can validate, run, test and verify, but not decide or sign off.',
    )
    .option(
      '--expose <workflow>',
      'offer only this workflow, or <workflow>:<trigger>, as typed tools; repeatable',
      (named, earlier: string[] | undefined) => [...(earlier ?? []), named],
    )
    .action(async ({ expose }: { expose?: string[] }) => {
      const { serveMcp } = await import('../mcp/server.ts');
      await serveMcp(line, expose);
    });
}
