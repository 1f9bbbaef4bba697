import { type Command, Option } from 'commander';
import { ROLES } from '#core/domain/access/principal.ts';
import type { Token } from '#core/features/people/credentials.ts';
import type { CommandLine } from '../command-line.ts';

export function define(command: Command, line: CommandLine): void {
  command.description('Add, list and revoke the tokens with which programs call serve');

  command
    .command('list', { isDefault: true })
    .description('Show the tokens, by label')
    .action(async () => {
      const { tokens } = await line.call('people.list', {});
      line.print(tokens, () => tokens.map(lineOf).join('\n') || 'There are no tokens.');
    });

  command
    .command('add <label>')
    .description('Make a token. It is printed this once')
    .option('--person <name>', 'it acts as this person')
    .addOption(new Option('--role <role>', 'it acts as no person, with this role').choices(ROLES))
    .option('--scopes <list>', 'it is for the team store alone: some of read, publish, human', (list) =>
      list.split(','),
    )
    .action(async (label: string, holder: Pick<Token, 'person' | 'role' | 'scopes'>) => {
      const made = await line.call('people.addToken', { label, ...holder });
      line.print(made, () => made.token);
    });

  command
    .command('revoke <label>')
    .description('Revoke a token, and end its connections')
    .option('--purge', 'also remove the verdicts that it published to the team store')
    .action(async (label: string, { purge }: { purge?: boolean }) => {
      const { purged } = await line.call('people.revokeToken', { label, purge });
      line.print({ revoked: label, purged }, () => `Revoked ${label}.${purge ? ` Removed ${purged} record(s).` : ''}`);
    });
}

function lineOf({ label, person, role, scopes, createdAt }: Token): string {
  return [label, person, role, scopes?.join(', '), `made ${createdAt.slice(0, 10)}`].filter(Boolean).join(' · ');
}
