import type { Command } from 'commander';
import type { AccountName } from '#core/domain/session/parks.ts';
import type { ConnectionSummary } from '#core/features/connections/connections.ts';
import type { CommandLine } from '../command-line.ts';

export function define(command: Command, line: CommandLine): void {
  command.description('List and test connections, and sign in to them or to MCP servers');

  command
    .command('list', { isDefault: true })
    .description('Show the connections of signalbox.toml')
    .option('--tools', 'list the tools of each description too')
    .action(async ({ tools }: { tools?: boolean }) => {
      const { connections } = await line.call('connections.list', {});
      const linesOf = (each: ConnectionSummary): string[] => [
        `${each.name}: ${each.table.url} (${standingOf(each)})`,
        ...(tools ? each.tools.map(({ name, description }) => `  ${name}: ${description}`) : []),
      ];
      line.print(
        connections,
        () => connections.flatMap(linesOf).join('\n') || 'signalbox.toml declares no connection.',
      );
    });

  command
    .command('test <name>')
    .description('Make one request over a connection')
    .action(async (name: string) => {
      const result = await line.call('connections.test', { name });
      line.print(result, () => result.message);
      if (!result.ok) process.exitCode = 1;
    });

  const accountCommand = (verb: string, description: string, act: (account: AccountName) => Promise<void>): Command =>
    command
      .command(`${verb} <name>`)
      .description(description)
      .option('--server', 'the MCP server, where a connection has the same name')
      .action(async (name: string, { server }: { server?: boolean }) => {
        const { connections } = await line.call('connections.list', {});
        const isConnection = !server && connections.some((each) => each.name === name);
        await act({ of: isConnection ? 'connection' : 'server', name });
      });

  accountCommand('sign-in', 'Sign in with a browser, and let the sessions that wait for it go on', async (account) => {
    const { url } = await line.call('connections.signIn', account);
    console.error(`Open this page in a browser on this computer:\n${url}`);
    const { sessions } = await line.call('connections.signedIn', { ...account, wait: true });
    line.print(
      { signedIn: account.name, sessions },
      () => `Signed in to ${account.name}.${sessions > 0 ? ` ${sessions} session(s) went on.` : ''}`,
    );
  });

  accountCommand('sign-out', 'Forget a sign-in', async (account) => {
    await line.call('connections.signOut', account);
    line.print({ signedOut: account.name }, () => `Signed out of ${account.name}.`);
  });
}

function standingOf({ problem, variable, secretSource, isSignedIn }: ConnectionSummary): string {
  if (problem) return problem;
  if (secretSource === 'missing') return `${variable} is not set`;
  if (isSignedIn !== undefined) return isSignedIn ? 'signed in' : 'not signed in';
  return secretSource === 'saved' ? 'key saved' : secretSource ? `key from ${variable}` : 'no credential';
}
