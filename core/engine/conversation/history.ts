import { CHARS_PER_TOKEN, clearedText, isLongResult, oldResults, type Spared } from '#core/domain/session/clearing.ts';
import type { SessionEvent } from '#core/domain/session/events.ts';
import type { ToolDefinition, ToolMessage } from '#core/domain/session/model.ts';
import type { Session } from '#core/domain/session/session.ts';
import { charsIn, charsOf } from '#core/domain/session/transcript.ts';
import type { Runner } from '../session/runner.ts';
import { fileChanged } from '../session/session-files.ts';
import { providerModel } from './replies.ts';
import { summarise } from './summary.ts';

const DEFAULT_WINDOW_TOKENS = 200_000;
/** Shares of the window: where room must be made, and how much clearing must free to spare the agent a summary. */
const NEARLY_FULL = 0.85;
const ROOMY = 0.6;

/** What an agent is still working with, in characters. */
const SPARED: Spared = { thisTurn: 120_000, earlier: 20_000 };
/** Clearing has the provider cache the rest anew, at a dozen times the price of reading it, so it waits for this much. */
const WORTH_CLEARING = { chars: 100_000, share: 0.6 };

interface Need {
  /** The id that the workflow names, if any. */
  model?: string;
  prompt: { chars: number; tools: readonly ToolDefinition[] };
  /** The provider has refused the last request for its length. */
  wasRefused: boolean;
}

/** Shortens the agent's context when that is needed or pays, by the step that loses least. Gives whether it did. */
export async function makeRoom(runner: Runner, { model, prompt, wasRefused }: Need): Promise<boolean> {
  if (runner.root.session.replies.kind !== 'provider') return false;
  const { session } = runner;
  const { contextTokens = DEFAULT_WINDOW_TOKENS } = await (await providerModel(runner, model)).limits();
  // A refusal shows that the window is full, whatever the estimate.
  const share = Math.max(tokensOf(session, prompt.chars) / contextTokens, wasRefused ? 1 : 0);
  const canReadBack = prompt.tools.some(({ name }) => name === 'read_file');

  if (share <= NEARLY_FULL) {
    const worth = Math.max(WORTH_CLEARING.chars, session.contextChars * WORTH_CLEARING.share);
    if (session.resultChars < worth || !canReadBack) return false;
    const old = clearable(session, SPARED);
    return charsIn(old) >= worth && clear(runner, old);
  }

  const old = clearable(session, { thisTurn: 0, earlier: 0 });
  const shareLeft = share * (1 - charsIn(old) / (session.contextChars + prompt.chars));
  if (canReadBack && shareLeft <= ROOMY) return clear(runner, old);
  if ((await summarise(runner, model)) || (await clear(runner, old))) return true;
  // What is left are results that have only just come, and do not fit.
  const longest = session.context.filter(isLongResult).sort((a, b) => charsOf(b) - charsOf(a));
  return share >= 1 && clear(runner, longest.slice(0, 1));
}

/** The provider's last count and an estimate of what has changed since, unless an estimate of the whole is more. */
function tokensOf({ contextChars, lastCounted = { tokens: 0, chars: 0 } }: Session, promptChars: number): number {
  // Some scripts take a token for each character.
  const perChar = Math.min(1, Math.max(1 / CHARS_PER_TOKEN, lastCounted.tokens / (lastCounted.chars + promptChars)));
  const counted = lastCounted.tokens + (contextChars - lastCounted.chars) * perChar;
  return Math.max(counted, (contextChars + promptChars) / CHARS_PER_TOKEN);
}

/** Old results, but for a skill's text: that is instructions, which the agent would not know to read again. */
function clearable({ context }: Session, spared: Spared): ToolMessage[] {
  const results = oldResults(context, spared);
  if (results.length === 0) return results;
  const calls = context.flatMap((message) => (message.role === 'assistant' && message.toolCalls) || []);
  const skills = calls.filter(
    ({ args: { file_path } }) => typeof file_path === 'string' && file_path.endsWith('SKILL.md'),
  );
  return results.filter(({ callId }) => !skills.some(({ id }) => id === callId));
}

/** Moves results to files that the agent can read. */
async function clear(runner: Runner, old: readonly ToolMessage[]): Promise<boolean> {
  if (old.length === 0) return false;
  const events: SessionEvent[] = [];
  const results = [];
  for (const [index, result] of old.entries()) {
    const path = `conversation_history/result-${runner.session.seq}-${index + 1}.txt`;
    events.push(await fileChanged(runner, path, result.text));
    const remedy = result.images ? 'call the tool again to see its images' : `read ${path} in parts, or grep it`;
    results.push({ callId: result.callId, text: clearedText(result, remedy) });
  }
  await runner.commit([...events, { type: 'results.cleared', results }]);
  return true;
}
