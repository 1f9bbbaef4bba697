import { CHARS_PER_TOKEN } from '#core/domain/session/clearing.ts';
import { isTooLong } from '#core/domain/session/conversation.ts';
import type { Message } from '#core/domain/session/model.ts';
import type { Session } from '#core/domain/session/session.ts';
import { charsOf } from '#core/domain/session/transcript.ts';
import { secretsOf } from '#core/workspace/config/secrets.ts';
import { joinSections } from '../prompt/system.ts';
import type { Runner } from '../session/runner.ts';
import { fileChanged } from '../session/session-files.ts';
import { askAside, providerModel } from './replies.ts';

const SUMMARY_PROMPT = `Summarise this conversation for the agent who will continue it and can no longer read it. Keep the person's requests and rules in their own words, the decisions, the facts and figures found, the files written, every action already taken outside, and what remains to do. Write only the summary.`;
/** Each attempt after the first follows one that was too long, to read or to write. */
const ATTEMPTS = ['', ' Use at most 200 words.', ' Use at most 60 words.'];

/** A message up to this long is more likely an instruction than something pasted. */
const SHORT_MESSAGE_CHARS = 600;

/**
 * Has the older messages summarised, and saves them under `conversation_history/`. Gives false when there is too little
 * to gain from that.
 */
export async function summarise(runner: Runner, model?: string): Promise<boolean> {
  const { session } = runner;
  const { messages, contextChars, summarisedUpTo, briefing } = session;
  const context = session.context.filter((message) => !briefing?.notes.has(message));
  let upTo = messages.length;
  // Keeps the last fifth, and never parts a result from its call.
  for (let at = messages.length - 1, kept = 0; at > summarisedUpTo; at--) {
    kept += charsOf(context.at(at - messages.length)!);
    if (kept > contextChars / 5 && upTo < messages.length) break;
    if (messages[at]?.role !== 'tool') upTo = at;
  }
  if (upTo === messages.length || upTo - summarisedUpTo < 2) return false;

  // Masked before it is cut to fit, since half a secret would not be recognised.
  const older = context
    .slice(0, upTo - messages.length)
    .map(render)
    .map(secretsOf(runner.workspace).masks.refer);
  const path = `conversation_history/messages-${summarisedUpTo + 1}-${upTo}.md`;
  const { kept, hasAll } = peoplesWords(session, upTo, contextChars / 4);
  const text = joinSections([
    `[summary] The conversation so far, which is saved in ${path}:`,
    // With no summary at all, the agent would do again what it has done.
    (await wholeSummary(runner, older, upTo, model)) ?? fitted(older, contextChars / 10),
    kept.length > 0 && `What people wrote, word for word${hasAll ? '' : ' (the rest is in conversation_history/)'}:`,
    ...kept.map((words) => `<message>\n${words}\n</message>`),
  ]);
  await runner.commit([
    await fileChanged(runner, path, older.join('\n\n')),
    { type: 'history.summarised', upTo, text },
  ]);
  return true;
}

/** Nothing when the model gives none that it finished. One that was cut off would lose its end without a trace. */
async function wholeSummary(
  runner: Runner,
  older: string[],
  upTo: number,
  model?: string,
): Promise<string | undefined> {
  const { contextTokens = Infinity } = await (await providerModel(runner, model, 'summary')).limits();
  let limit = Math.min(runner.session.contextChars, contextTokens * CHARS_PER_TOKEN * 0.6);
  for (const [attempt, brevity] of ATTEMPTS.entries()) {
    const messages = [{ role: 'user', text: fitted(older, limit) } as const];
    // It is sent once, so a cache would only add its price.
    const request = { system: SUMMARY_PROMPT + brevity, tools: [], messages, promptCache: { enabled: false } };
    try {
      const reply = await askAside(runner, { purpose: 'summary', key: `${upTo}/summary.${attempt}`, model, request });
      if (!reply.truncated) return reply.message.text.trim() || undefined;
    } catch (error) {
      if (!isTooLong(error)) throw error;
      limit = messages[0]!.text.length / 2;
    }
  }
  return undefined;
}

/**
 * The messages and decisions of people among the first `upTo` messages, in order and each once. Where they pass
 * `limit`, the last and the first have precedence, then the short ones, then the newer ones.
 */
function peoplesWords(
  { messages, noteKinds }: Session,
  upTo: number,
  limit: number,
): { kept: string[]; hasAll: boolean } {
  const written = messages
    .slice(0, upTo)
    .filter((message) => message.role === 'user' || (message.role === 'tool' && noteKinds.get(message) === 'decision'))
    .map(({ text }) => text);
  const newestFirst = [...new Set(written.toReversed())];
  const short = newestFirst.filter(({ length }) => length <= SHORT_MESSAGE_CHARS);
  const ends = [...written.slice(-1), ...written.slice(0, 1)].filter(({ length }) => length <= limit / 3);
  const chosen = new Set<string>();
  let room = limit;
  for (const text of new Set([...ends, ...short, ...newestFirst])) {
    const chars = text.length + '<message>\n\n</message>\n\n'.length;
    if (chars > room) continue;
    room -= chars;
    chosen.add(text);
  }
  return { kept: newestFirst.filter((text) => chosen.has(text)).reverse(), hasAll: chosen.size === newestFirst.length };
}

function render(message: Message): string {
  if (message.role === 'tool') return `## Result of ${message.name}\n${message.text}`;
  const calls = message.role === 'assistant' ? (message.toolCalls ?? []) : [];
  return [`## ${message.role}`, message.text, ...calls.map(({ name, args }) => `${name} ${JSON.stringify(args)}`)]
    .filter(Boolean)
    .join('\n');
}

/** The texts within `limit` characters in all: the longest are cut, each to the same length, and then the middle. */
function fitted(texts: readonly string[], limit: number): string {
  let each = limit;
  const total = (): number => texts.reduce((sum, text) => sum + Math.min(text.length, each), 0);
  while (each > 80 && total() > limit) each = Math.floor(each * 0.8);
  const whole = texts.map((text) => (text.length > each ? `${text.slice(0, each)}…` : text)).join('\n\n');
  return (total() > limit ? `${whole.slice(0, limit / 2)}\n…\n${whole.slice(-limit / 2)}` : whole).toWellFormed();
}
