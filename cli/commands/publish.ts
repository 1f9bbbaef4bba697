import type { Command } from 'commander';
import type { CommandLine } from '../command-line.ts';

export function define(command: Command, line: CommandLine): void {
  command
    .summary('make this folder the version that several machines run')
    .description(
      'Store the workflows, skills, settings and read-only mounts of this folder in the database of SIGNALBOX_DATABASE_URL. Every server and worker takes them up at once.',
    )
    .action(async () => {
      const published = await line.call('workspaces.publish', {});
      const { version, files, bytes, mounts, routes, watches } = published;
      line.print(published, () =>
        [
          `Published ${version}: ${files} files, ${Math.ceil(bytes / 1000)} KB.`,
          ...(mounts.length > 0 ? [`These mounts were copied as they are now: ${mounts.join(', ')}.`] : []),
          ...routes.map(
            ({ workflow, needs }) =>
              `${workflow} needs a worker with ${needs.map((need) => `--has ${need}`).join(' ')}`,
          ),
          ...watches.map((name) => `The watched folder ${name} needs a worker with --has watch:${name}`),
        ].join('\n'),
      );
    });
}
