import type { Statements } from '#core/platform/storage/sql.ts';
import type { RequestRecord, Search } from '../journal.ts';
import { recordOf, type RequestRow } from '../rows.ts';
import { matching } from './search.ts';
import { plain, Values } from './values.ts';

const PAGE = 200;

export const REQUESTS = 'SELECT id, session, title, park, answer, answered_at, place FROM requests';

export async function findRequest(db: Statements, id: string): Promise<RequestRecord | undefined> {
  const row = await db.first<RequestRow>(`${REQUESTS} WHERE id = $1`, [plain(id)]);
  return row && recordOf(row);
}

export async function openRequests(db: Statements): Promise<RequestRecord[]> {
  return (await db.all<RequestRow>(`${REQUESTS} WHERE answer IS NULL ORDER BY place`)).map(recordOf);
}

/** Newest first, a page at a time. */
export async function* answeredRows(db: Statements, session?: string, search: Search = {}): AsyncGenerator<RequestRow> {
  const values = new Values();
  const conditions = [
    'answer IS NOT NULL',
    ...(session === undefined ? [] : [`session = ${values.add(session)}`]),
    ...matching(search, '(SELECT key FROM sessions WHERE sessions.id = requests.session)', values),
  ];
  const { length } = values.list;
  const query = `${REQUESTS} WHERE ${conditions.join(' AND ')} AND (answered_at, place) < ($${length + 1}, $${length + 2})
    ORDER BY answered_at DESC, place DESC LIMIT ${PAGE}`;
  for (let before = [Number.MAX_SAFE_INTEGER, 0]; ;) {
    const page = await db.all<RequestRow & { place: number }>(query, [...values.list, ...before]);
    yield* page;
    if (page.length < PAGE) return;
    before = [page.at(-1)!.answered_at!, page.at(-1)!.place];
  }
}
