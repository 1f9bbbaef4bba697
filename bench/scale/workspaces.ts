import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { stringify } from 'yaml';
import { scratch } from '../harness.ts';

/** Milliseconds, by the work that took them. */
export type Figures = Record<string, number>;

export const START: object = { triggers: { manual: null } };
export const to = (state: string): object[] => [{ to: state, description: 'When it is next.' }];
export const count = (size: number): string => size.toLocaleString('en');
export const range = (length: number): number[] => Array.from({ length }, (_, n) => n);

/** A workspace of workflows given by their states. `replies` are the recording of the workflow `main`. */
export function workspace(
  workflows: Record<string, object>,
  { replies = [], files }: { replies?: object[]; files?: Record<string, string | Uint8Array> } = {},
): { cwd: string; env: NodeJS.ProcessEnv } & Disposable {
  const specs = Object.entries(workflows).map(([slug, states]) => [
    `workflows/${slug}/workflow.yaml`,
    stringify({ states }, { aliasDuplicateObjects: false }),
  ]);
  const recording = { 'workflows/main/tests/main.recording.yaml': JSON.stringify({ version: 1, replies }) };
  const [root, home] = [scratch({ ...Object.fromEntries(specs), ...recording, ...files }), scratch()];
  return {
    cwd: root.path,
    // With a secret to mask, as any real workspace has.
    env: { SIGNALBOX_HOME: home.path, SERVICE_TOKEN: 'bench-key-0123456789' },
    [Symbol.dispose]: () => [root, home].forEach((folder) => folder[Symbol.dispose]()),
  };
}

export function family(children: number, kid: object): ReturnType<typeof workspace> {
  const tool = 'archmax_workflow_kid';
  const replies = [
    { state: 'work', calls: range(children).map((part) => ({ tool, args: { part } })) },
    { state: 'work', text: 'All done.' },
    { workflow: 'kid', state: 'end', text: 'Done.' },
  ];
  return workspace({ main: { work: { ...START, tools: { allow: [tool] } } }, kid }, { replies });
}

/** Copies the session `waiting` until there are enough. Every tenth copy has its request open. */
export function crowd(root: string, sessions: number): void {
  const db = new Sqlite(join(root, 'sessions/.journal/journal.db'));
  db.exec(`
    WITH RECURSIVE numbers(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${sessions})
    INSERT INTO sessions (id, root, folder, workflow, status, seq, updated_at, summary)
      SELECT 's' || n, 's' || n, 's' || n, workflow, status, seq, updated_at - n, json_set(summary, '$.sessionId', 's' || n)
      FROM numbers, sessions;
    INSERT INTO entries SELECT key, entries.seq, at, events, large FROM sessions, entries WHERE key > 1;
    INSERT INTO requests (id, session, kind, title, park, answer, answered_at)
      SELECT sessions.id, sessions.id, kind, title, json_set(park, '$.id', sessions.id, '$.session', sessions.id),
        iif(key % 10, '{"to":"end"}', NULL), iif(key % 10, updated_at, NULL)
      FROM sessions, requests WHERE key > 1;`);
  db.close();
}
