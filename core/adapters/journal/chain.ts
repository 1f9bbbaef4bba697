import { SignalboxError } from '#core/domain/basics/errors.ts';
import { canonicalJson, parseJson } from '#core/domain/basics/json.ts';
import { type Decision, decisionOf, headingOfRequest, type RequestHeading } from '#core/domain/session/decided.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import type { RequestRow } from './rows.ts';

/** What History says of one decision or sign-off. */
export type Statement = RequestHeading & Decision;

/** A statement in the hash chain. It is kept as it was made, so no later change of wording or format alters a hash. */
export interface Link extends Statement {
  /** Counts from 1. */
  seq: number;
  /** The hash of the link before it. The first has none. */
  previous?: string;
  /** The hash of the stored request that History shows it from. A sign-off has none. */
  stored?: string;
  /** SHA-256 of all the rest, as JSON with sorted keys and no white space. */
  hash: string;
}

/** A reference to a secret would be resolved on its way out, and then no longer fit the hash. */
const REFERENCE = /\[redacted:(\w+:[\da-f]{8}\])?/g;

export function linkAfter(last: Pick<Link, 'seq' | 'hash'> | undefined, statement: Statement, stored?: string): Link {
  const plain = parseJson<Statement>(JSON.stringify(statement).replaceAll(REFERENCE, '[redacted]'));
  const content = { ...plain, seq: (last?.seq ?? 0) + 1, previous: last?.hash, stored };
  return { ...content, hash: sha256(canonicalJson(content)) };
}

/** What History says of an answered request. */
export function statementOf({ session, title, park: asked, answer, answered_at: answeredAt }: RequestRow): Statement {
  const park = parseJson<Parameters<typeof decisionOf>[0]>(asked);
  return {
    ...headingOfRequest(park, session, title ?? undefined),
    ...decisionOf(park, parseJson(answer!), answeredAt!),
  };
}

/** A link's `stored`. */
export function hashOfRequest({ id, session, title, park, answer, answered_at: answeredAt }: RequestRow): string {
  return sha256(JSON.stringify([id, session, title, park, answer, answeredAt]));
}

export interface LinkRow {
  seq: number;
  /** All but its hash, as JSON. */
  link: string;
  hash: string;
}

export function linkIn({ seq, link, hash }: LinkRow, place: string): Link {
  try {
    return { ...parseJson<Link>(link), hash };
  } catch {
    throw new SignalboxError('storage', `${place} is damaged: record ${seq} of the history cannot be read.`);
  }
}

export function nameOfLink({ seq, id }: Partial<Link>): string {
  return `Record ${seq} (request ${id})`;
}

/** What is wrong with a chain, a sentence each. The links may come in any order. */
export function breaksIn(links: readonly Link[]): string[] {
  const problems: string[] = [];
  let last: Link | undefined;
  for (const link of links.toSorted((a, b) => a.seq - b.seq)) {
    const { hash, ...content } = link;
    const expected = (last?.seq ?? 0) + 1;
    if (link.seq === expected + 1) problems.push(`Record ${expected} was removed.`);
    else if (link.seq > expected) problems.push(`Records ${expected} to ${link.seq - 1} were removed.`);
    else if (link.seq < expected) problems.push(`There is a second record ${link.seq}.`);
    else if (link.previous !== last?.hash) problems.push(`${nameOfLink(link)} does not follow the record before it.`);
    if (hash !== sha256(canonicalJson(content))) problems.push(`${nameOfLink(link)} was changed.`);
    last = link;
  }
  return problems;
}
