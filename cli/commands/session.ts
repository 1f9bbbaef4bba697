import type { Command } from 'commander';
import type { Conversation, ConversationEntry } from '#core/verify/review/conversation.ts';
import type { CommandLine } from '../command-line.ts';

export function define(command: Command, line: CommandLine): void {
  command.description('read an Agent eval’s conversation, or ask it a question');
  command.hook('preAction', () => void (line.failureExitCode = 2));

  command
    .command('show <ref>')
    .description('show the conversation with this request id or session id')
    .option('--summary', 'only its outcome and totals')
    .action(async (ref: string, options: { summary?: boolean }) => {
      const conversation = await line.call('reviews.conversation', { ref });
      const { id, evalId, requestId, profile, entries } = conversation;
      const summary = summarise(conversation);
      const heading = [
        `${id}: ${evalId}, by ${profile.backend} ${profile.model}`,
        `${summary.status}; turns ${summary.turns}, tool calls ${summary.toolCalls}, tokens ${summary.totalTokens ?? 'not reported'}`,
      ].join('\n');
      if (options.summary) line.print({ id, evalId, requestId, profile, ...summary }, () => heading);
      else line.print({ ...conversation, ...summary }, () => [heading, ...entries.map(describeEntry)].join('\n\n'));
    });

  command
    .command('send <ref> <message>')
    .description('ask the reviewer a question; the verdict stays as it is')
    .action(async (ref: string, question: string) => {
      const reply = await line.call('reviews.ask', { ref, question });
      line.print(reply, () => reply.answer);
    });
}

function summarise({ entries }: Conversation): {
  status: string;
  turns: number;
  toolCalls: number;
  totalTokens?: number;
} {
  const outcome = entries.find((entry) => entry.type === 'outcome')?.outcome;
  const messages = entries.filter((entry) => entry.type === 'message');
  const tokens = messages.flatMap(({ usage }) => usage?.totalTokens ?? []);
  return {
    status: outcome ? (outcome.result?.verdict ?? 'ERROR') : 'UNFINISHED',
    turns: messages.filter(({ message }) => message.role === 'assistant').length,
    toolCalls: messages.filter(({ message }) => message.role === 'tool').length,
    totalTokens: tokens.length > 0 ? tokens.reduce((sum, count) => sum + count) : undefined,
  };
}

function describeEntry(entry: ConversationEntry): string {
  if (entry.type === 'outcome') {
    const { outcome } = entry;
    return `[outcome] ${outcome.result ? outcome.result.verdict : `${outcome.errorCode}: ${outcome.error}`}`;
  }
  const { message, detail } = entry;
  if (message.role === 'user') return `[user]\n${message.text}`;
  if (message.role === 'tool') {
    return [`[${message.name}${message.isError ? ' failed' : ''}]`, message.text, detail].filter(Boolean).join('\n');
  }
  const calls = message.toolCalls?.map(({ name, args }) => `calls ${name} ${JSON.stringify(args)}`) ?? [];
  return ['[assistant]', message.text, ...calls].filter(Boolean).join('\n');
}
