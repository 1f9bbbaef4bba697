import type { RequestRecord } from '#core/adapters/journal/journal.ts';
import { journalOf } from '#core/adapters/journal/open.ts';
import { may, OWNER, type Principal } from '#core/domain/access/principal.ts';
import { hasWords, wordsOf } from '#core/domain/basics/search.ts';
import { type Decision, decisionOf } from '#core/domain/session/decided.ts';
import type { Core, Workspace } from '#core/workspace/core.ts';
import { filtered, isFor, signOffIsFor } from './audience.ts';
import { gather, type Heading, headingOf, type Problem } from './queue.ts';
import { givenSignOffs, statementOf } from './sign-offs.ts';

/** Who decided what, and when. */
export type Decided = Heading & Decision;

export interface HistoryFilter {
  /** Words that must each be somewhere in the record, or in its session's messages. */
  search?: string;
  limit?: number;
}

/** The decisions and sign-offs of every open workspace, newest first. */
export async function decisionHistory(
  core: Core,
  { search = '', limit = Infinity }: HistoryFilter,
  principal: Principal = OWNER,
): Promise<{ records: Decided[]; problems: Problem[] }> {
  const words = wordsOf(search);
  const matches = ({ title, subject, source, choice, by, comment }: Decided): boolean =>
    hasWords(words, [title, subject, source, choice.description, by, comment]);
  async function decisionsOf(workspace: Workspace): Promise<Decided[]> {
    const workflowTitles =
      words.length > 0
        ? await (await import('#core/workspace/catalog/workflows.ts')).workflowTitles(workspace)
        : undefined;
    const records: Decided[] = [];
    // The journal searches the whole session, of which an approver is shown only a part.
    const inSessions = may(principal, 'read') ? { search, workflowTitles } : undefined;
    for await (const request of journalOf(workspace).answeredRequests(undefined, inSessions)) {
      const record = decidedOf(workspace, request);
      if (!(inSessions || matches(record)) || !(await isFor(workspace, request, principal))) continue;
      if (records.push(record) >= limit) break;
    }
    return records;
  }
  async function signOffsOf(workspace: Workspace): Promise<Decided[]> {
    const records = (await givenSignOffs(workspace))
      .map((given) => ({ ...statementOf(given), workspace: workspace.id }))
      .filter(matches);
    return filtered(records, ({ source, askedAt }) =>
      signOffIsFor(workspace, { evalId: source, createdAt: askedAt }, principal),
    );
  }
  const { found, problems } = await gather<Decided>(core, principal, [decisionsOf, signOffsOf]);
  return { records: found.sort((a, b) => Date.parse(b.decidedAt) - Date.parse(a.decidedAt)).slice(0, limit), problems };
}

export function decidedOf(workspace: Workspace, request: RequestRecord): Decided {
  const { park, answer = { to: '' }, answeredAt = 0 } = request;
  return { ...headingOf(workspace, request), ...decisionOf(park, answer, answeredAt) };
}
