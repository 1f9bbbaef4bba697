import { type Command, InvalidArgumentError } from 'commander';
import type { CommandLine } from '../command-line.ts';

function port(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError('A port is a whole number from 0 to 65535.');
}

export function define(command: Command, line: CommandLine): void {
  command
    .summary('serve the app to a browser on this machine')
    .description(
      'Serve the app on 127.0.0.1. The first line of output is its address, with the token that lets you in.',
    )
    .option('--port <number>', 'the port; 0 picks a free one (default: 7446, or a free one if that is taken)', port)
    .option('--sample', 'open your copy of the sample workspace instead of a folder')
    .action(async (options: { port?: number; sample?: boolean }) => {
      const { serve } = await import('../serve/serve.ts');
      await serve({
        folder: options.sample ? undefined : (line.root ?? '.'),
        trusted: true,
        port: options.port,
        env: line.env,
      });
    });
}
