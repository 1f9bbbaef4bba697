import type { Command } from 'commander';
import { code } from '#core/domain/proof/changes.ts';
import type { Change } from '#core/features/changes/changes.ts';
import type { CommandLine } from '../command-line.ts';

export function define(command: Command, line: CommandLine): void {
  command
    .description('say what the folder lets an agent do that it could not at a git commit')
    .argument('<ref>', 'a branch, tag or commit, such as origin/main')
    .option('--markdown', 'write it for a pull request')
    .action(async (ref: string, { markdown }: { markdown?: boolean }) => {
      const changes = await line.call('workflows.diff', { ref });
      line.print({ ref, changes }, () => (markdown ? asMarkdown(ref, changes) : asText(ref, changes)));
    });
}

function sectionsOf(changes: Change[]): [string, Change[]][] {
  return [...Map.groupBy(changes, ({ workflow }) => (workflow === undefined ? 'The folder' : code(workflow)))];
}

function nothingNew(ref: string): string {
  return `An agent can do nothing that it could not at ${code(ref)}.`;
}

function asText(ref: string, changes: Change[]): string {
  const sections = sectionsOf(changes).map(([title, own]) => {
    const lines = own.flatMap(({ text, route = [] }) => [
      `  - ${text}`,
      ...route.map(
        (step, index) => `      ${index + 1}. ${step.text}${step.file ? ` (${step.file}:${step.line})` : ''}`,
      ),
    ]);
    return [title.replaceAll('`', ''), ...lines].join('\n');
  });
  return (sections.join('\n\n') || nothingNew(ref)).replaceAll('`', '"');
}

/** All that the folder's authors wrote stands in code spans, so that none of it is read as Markdown. */
function asMarkdown(ref: string, changes: Change[]): string {
  const sections = sectionsOf(changes).map(([title, own]) => {
    const lines = own.flatMap(({ text, route = [] }) => [
      `- ${text}`,
      ...route.map(
        (step, index) =>
          `  ${index + 1}. ${code(step.text)}${step.file ? ` ${code(`${step.file}:${step.line}`)}` : ''}`,
      ),
    ]);
    return [`### ${title}`, '', ...lines].join('\n');
  });
  return ['## What this change lets an agent do', ...(sections[0] ? sections : [nothingNew(ref)])].join('\n\n');
}
