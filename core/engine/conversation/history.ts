import type { Message } from '#core/domain/session/model.ts';
import { charsOf } from '#core/domain/session/transcript.ts';
import type { Runner } from '../session/runner.ts';
import { fileChanged } from '../session/session-files.ts';
import { askAside } from './replies.ts';

const DEFAULT_LIMIT_TOKENS = 170_000;
const CHARS_PER_TOKEN = 4;

const SUMMARY_PROMPT = `Summarise this conversation for the agent who will continue it and can no longer read it. Keep the person's requests in their own words, the decisions, the facts and figures found, the files written, every action already taken outside, and what remains to do. Write only the summary.`;

/** Whether the next request would fill 85% of the model's context. `promptChars` is all of it but the messages. */
export function isNearlyFull({ session }: Runner, promptChars: number, contextTokens?: number): boolean {
  const estimate = Math.max(session.lastInputTokens ?? 0, (session.contextChars + promptChars) / CHARS_PER_TOKEN);
  return estimate > (contextTokens ? 0.85 * contextTokens : DEFAULT_LIMIT_TOKENS);
}

/**
 * Has the older messages summarised, and saves them whole under `conversation_history/`. Gives false when there is
 * too little to gain from that.
 */
export async function summarise(runner: Runner, model?: string): Promise<boolean> {
  const { messages, context, contextChars, summarisedUpTo } = runner.session;
  let upTo = messages.length;
  // Keeps the last fifth, and never parts a result from its call.
  for (let at = messages.length - 1, kept = 0; at > summarisedUpTo; at--) {
    kept += charsOf(messages[at] as Message);
    if (kept > contextChars / 5 && upTo < messages.length) break;
    if (messages[at]?.role !== 'tool') upTo = at;
  }
  if (upTo === messages.length || upTo - summarisedUpTo < 2) return false;

  const older = context.slice(0, upTo - messages.length).map(render);
  const request = {
    system: SUMMARY_PROMPT,
    tools: [],
    messages: [{ role: 'user', text: fitted(older, contextChars / 2) } as const],
  };
  const { text } = await askAside(runner, { purpose: 'summary', key: `${upTo}/summary`, model, request });
  // With no summary at all, the agent would do again what it has done.
  const summary = text.trim() || fitted(older, contextChars / 10);
  const path = `conversation_history/messages-${summarisedUpTo + 1}-${upTo}.md`;
  await runner.commit([
    await fileChanged(runner, path, older.join('\n\n')),
    {
      type: 'history.summarised',
      upTo,
      text: `[summary] The conversation so far, which is saved whole in ${path}:\n\n${summary}`,
    },
  ]);
  return true;
}

function render(message: Message): string {
  if (message.role === 'tool') return `## Result of ${message.name}\n${message.text}`;
  const calls = message.role === 'assistant' ? (message.toolCalls ?? []) : [];
  return [`## ${message.role}`, message.text, ...calls.map(({ name, args }) => `${name} ${JSON.stringify(args)}`)]
    .filter(Boolean)
    .join('\n');
}

/** The texts within `limit` characters in all: the longest are cut, each to the same length. */
function fitted(texts: readonly string[], limit: number): string {
  let each = limit;
  const total = (): number => texts.reduce((sum, text) => sum + Math.min(text.length, each), 0);
  while (each > 80 && total() > limit) each = Math.floor(each * 0.8);
  return texts.map((text) => (text.length > each ? `${text.slice(0, each).toWellFormed()}…` : text)).join('\n\n');
}
