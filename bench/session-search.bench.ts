import { copyFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { callerOf } from '#core/api/dispatcher.ts';
import { Core } from '#core/workspace/core.ts';
import { type BenchOptions, median, repeat, type Row, scratch, timeMs } from './harness.ts';

const SESSIONS = 20_000;
const FIRST_FORMAT = join(import.meta.dirname, '../core/platform/storage/fixtures/0.1.0/journal.db');

/** A journal in the first format, with copies of the invoice sample's session, each on another invoice and decided. */
function fill(root: string): void {
  const path = join(root, 'sessions/.journal/journal.db');
  mkdirSync(join(path, '..'), { recursive: true });
  copyFileSync(FIRST_FORMAT, path);
  const db = new Sqlite(path);
  db.exec(`
    CREATE TEMP TABLE copies AS
      WITH RECURSIVE numbers(n) AS (SELECT 101 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${SESSIONS + 100})
      SELECT n, 'copy-' || n AS name, key AS source FROM numbers, sessions WHERE id = 'parked';
    INSERT INTO sessions (key, id, root, folder, workflow, status, seq, updated_at, summary)
      SELECT n, name, name, name, workflow, status, seq, updated_at - n, json_set(summary, '$.sessionId', name)
      FROM copies JOIN sessions ON key = source;
    INSERT INTO entries
      SELECT n, seq, at, replace(events, '20417', 500000 + n), large FROM copies JOIN entries ON session = source;
    INSERT INTO requests
      SELECT name, name, kind, title, json_set(park, '$.id', name), '{"to":"schedule-payment","by":"Ana"}', n
      FROM copies JOIN requests ON session = 'parked' AND answer IS NULL;`);
  db.close();
}

export async function measure({ repeats }: BenchOptions): Promise<Row[]> {
  using home = scratch();
  using root = scratch();
  fill(root.path);
  const core = new Core({ kind: 'cli', trusts: () => true }, { SIGNALBOX_HOME: home.path });
  core.open(root.path);
  const call = callerOf(core);
  const row = (work: string, signalbox: number): Row => ({ work, unit: 'ms', signalbox });
  try {
    const rows = [
      row('index 20,000 sessions of the first format, once', await timeMs(() => call('sessions.list', { limit: 1 }))),
    ];
    const searches = {
      'a word said in one': '512345',
      'three words said in all': 'pallet crushed review',
      'one letter': 'q',
    };
    for (const [name, search] of Object.entries(searches)) {
      const sessions = await repeat(repeats, () => timeMs(() => call('sessions.list', { search, limit: 100 })));
      const history = await repeat(repeats, () => timeMs(() => call('inbox.history', { search, limit: 200 })));
      rows.push(
        row(`search 20,000 sessions: ${name}`, median(sessions)),
        row(`search their decisions: ${name}`, median(history)),
      );
    }
    return rows;
  } finally {
    await core.close();
  }
}
