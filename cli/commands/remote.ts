import { text } from 'node:stream/consumers';
import { type Command, Option } from 'commander';
import type { CommandLine } from '../command-line.ts';

export function define(command: Command, line: CommandLine): void {
  command.description("Share verdicts through a team's store");

  command
    .command('status', { isDefault: true })
    .description('Show the store in use, and what its token may do. Exits with 1 when there is none')
    .action(async () => {
      const status = await line.call('remote.status', {});
      line.print({ signedIn: !!status, ...status }, () =>
        status ? `${describe(status)} It shares ${status.share} records.` : 'Not signed in to a team store.',
      );
      if (!status) process.exitCode = 1;
    });

  command
    .command('login <url>')
    .description('Read a token from stdin, check it, and keep it for this store alone')
    .addOption(new Option('--share <level>', 'full adds commands and their output').choices(['summary', 'full']))
    .action(async (url: string, { share }: { share?: 'summary' | 'full' }) => {
      if (process.stdin.isTTY) console.error('Paste the token, then press Enter and Ctrl+D.');
      const identity = await line.call('remote.login', { url, share, token: await text(process.stdin) });
      line.print(identity, () => describe(identity));
    });

  command
    .command('logout')
    .description('Forget the store and its token')
    .action(async () => {
      await line.call('remote.logout', {});
      line.print({ signedIn: false }, () => 'Signed out of the team store.');
    });

  command
    .command('push')
    .description("Send this project's latest verdicts to the store")
    .option('--dry-run', 'count them, and send nothing')
    .action(async ({ dryRun }: { dryRun?: boolean }) => {
      const counts = await line.call('remote.push', { dryRun });
      line.print(
        counts,
        () =>
          `${dryRun ? 'Would push' : 'Pushed'} ${counts.pushed}, existing ${counts.existing}, skipped ${counts.skipped}.`,
      );
    });
}

function describe({ url, principal, scopes }: { url: string; principal: string; scopes: string[] }): string {
  return `Signed in to ${url} as ${principal}, with the scopes: ${scopes.join(', ') || 'none'}.`;
}
