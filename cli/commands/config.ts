import type { Command } from 'commander';
import type { GraphDescription } from '#core/verify/project/describe.ts';
import type { CommandLine } from '../command-line.ts';

export function define(command: Command, line: CommandLine): void {
  command.description('check the .artf declarations, or show their graph').hook('preAction', () => {
    line.failureExitCode = 2;
  });

  command
    .command('check')
    .description('check every declaration, without running or hashing anything')
    .action(async () => {
      const { artifacts, evals } = await line.call('artifacts.graph', {});
      line.print(
        { ok: true, artifacts: Object.keys(artifacts).length, evals: evals.length },
        () => 'Folder configuration is valid.',
      );
    });

  command
    .command('graph [artifact]')
    .description('show all Artifacts, or one and what it needs')
    .option('--impact', 'also show what needs the Artifact')
    .action(async (artifact: string | undefined, { impact }: { impact?: boolean }) => {
      const graph = await line.call('artifacts.graph', { artifact, impact });
      line.print(graph, () => report(graph));
    });
}

function report({ artifacts, evals, relations, components }: GraphDescription): string {
  const evalsOf = Map.groupBy(evals, ({ target }) => target);
  const inputsOf = Map.groupBy(relations, ({ target }) => target);
  const lines = Object.values(artifacts).flatMap(({ name, kind, path, basis }) => [
    `${name} (${kind} ${path}${basis ? ', basis' : ''})`,
    ...(evalsOf.get(name) ?? []).map(({ id, profile, title }) => `  eval ${id} [${profile.kind}]: ${title}`),
    ...new Set((inputsOf.get(name) ?? []).map((relation) => `  needs ${relation.source} (${relation.kind})`)),
  ]);
  const cycles = components.filter(({ cyclic }) => cyclic).map((cycle) => `Cycle: ${cycle.artifacts.join(', ')}`);
  return [...lines, ...cycles].join('\n');
}
