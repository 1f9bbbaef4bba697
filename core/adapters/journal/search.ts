import { folded, tokensOf, wordsOf } from '#core/domain/basics/search.ts';
import { chosenBy } from '#core/domain/session/choices.ts';
import type { SessionEvent } from '#core/domain/session/events.ts';
import type { Summary } from '#core/domain/session/outcome.ts';
import { type Answer, type Park, titleOf } from '#core/domain/session/parks.ts';
import { speechOf } from '#core/domain/session/transcript.ts';
import type { Search } from './journal.ts';
import type { RequestRow } from './rows.ts';

const MAX_INDEXED_CHARS = 100_000;

export function namesOfSession({ sessionId, title, about, workflow }: Summary): string {
  return folded([sessionId, title, about, workflow].join('\n'));
}

export function namesOfDecision(row: RequestRow): string {
  const [park, answer]: [Park, Answer] = [JSON.parse(row.park), JSON.parse(row.answer!)];
  const asked = [row.session, row.title, park.workflow, titleOf(park), 'transitions' in park ? park.instructions : ''];
  return folded([...asked, chosenBy(park, answer).description, answer.by, answer.comment].join('\n'));
}

/** What people and the agent said, for a full-text index. */
export function tokensSaidIn(events: readonly SessionEvent[]): string {
  const texts = events.flatMap((event) => speechOf(event)?.text ?? []);
  return texts.map((text) => tokensOf(folded(text.slice(0, MAX_INDEXED_CHARS)))).join(' ');
}

/**
 * What a row must match, for each word: the word is among its names, its workflow is one of `slugs`, or `tokens` were
 * said in its session, the last as the beginning of a word. Tokens hold no quotes, so they are never query syntax.
 */
export function termsOf({
  search = '',
  workflowTitles = {},
}: Search): { word: string; slugs: string[]; tokens: string }[] {
  return wordsOf(search).map((word) => ({
    word,
    slugs: Object.entries(workflowTitles).flatMap(([slug, title]) => (folded(title).includes(word) ? slug : [])),
    tokens: tokensOf(word),
  }));
}
