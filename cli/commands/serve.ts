import { type Command, InvalidArgumentError, Option } from 'commander';
import type { TeamOptions } from '#core/workspace/settings/team.ts';
import type { CommandLine } from '../command-line.ts';
import { drainOption } from '../serve/drain-option.ts';

function port(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError('A port is a whole number from 0 to 65535.');
}

export function define(command: Command, line: CommandLine): void {
  command
    .summary('serve the app to a browser on this machine, or to a team')
    .description(
      'Serve the app on 127.0.0.1. The first line of output is its address, with the token that lets you in.',
    )
    .option('--port <number>', 'the port; 0 picks a free one (default: 7446, or a free one if that is taken)', port)
    .option('--sample', 'open your copy of the sample workspace instead of a folder')
    .addOption(new Option('--listen <host:port>', 'serve a team, which signs in').conflicts('port'))
    .option('--public-url <url>', 'the https address at which the team reaches it')
    .option('--cert <file>', 'a certificate chain in PEM, needed to listen beyond loopback')
    .option('--key <file>', "the certificate's private key")
    .addOption(drainOption())
    .action(async (options: TeamOptions & { port?: number; sample?: boolean; drainSeconds: number }) => {
      const { listen, publicUrl, cert, key } = options;
      const team = { listen, publicUrl, cert, key };
      const { serve } = await import('../serve/serve.ts');
      await serve({
        folder: options.sample ? undefined : (line.root ?? '.'),
        trusted: true,
        port: options.port,
        team: Object.values(team).some((value) => value !== undefined) ? team : undefined,
        drainSeconds: options.drainSeconds,
        isShared: !options.sample && Boolean(line.env.SIGNALBOX_DATABASE_URL),
        env: line.env,
      });
    });
}
