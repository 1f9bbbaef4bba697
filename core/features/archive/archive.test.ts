import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import {
  readBlob,
  databaseOf,
  loadSession,
  answeredRequests,
  openRequests,
} from '#core/adapters/journal/testing/stored.ts';
import { advance, calls, edges, scenario, START, workflowFiles, write } from '#core/engine/testing/scenario.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import { tempWorkspace, writeFiles } from '#core/testing/folders.ts';
import { exportText, importText } from '#core/testing/transfers.ts';

const REVIEWED = {
  states: {
    draft: { ...START, tools: { allow: ['archmax_workflow_helper'] }, transitions: edges('review') },
    review: { type: 'human', instructions: 'Check it.', evidence: ['scratchpad/plan.md'], transitions: edges('done') },
    done: {},
  },
};
const workflows = { helper: { states: { help: START } } };
const LONG = 'A long note. '.repeat(500);

/** A session `s` that has called a sub-workflow, written two files, and waits for a decision. */
async function parked(more = [], plan = 'The plan') {
  const replies = [
    calls('archmax_workflow_helper'),
    'Helped.',
    write('scratchpad/plan.md', plan),
    write('scratchpad/notes.md', LONG),
    advance('review', { message: 'Please review.' }),
    ...more,
  ];
  const story = await scenario(REVIEWED, replies, { workflows });
  await story.send();
  return story;
}

const count = (workspace, table) => databaseOf(workspace).sql(`SELECT count(*) FROM ${table}`).pluck().get();

describe('deleting', () => {
  it('takes a finished session, its children, folders and content, and leaves the decision with its evidence', async () => {
    const { call, decide, workspace, path } = await parked(['Done.']);
    await decide('done');
    const notes = path('scratchpad/notes.md');

    expect(await call('archive.delete', { sessions: ['s'] })).toEqual(['s']);
    expect(existsSync(notes)).toBe(false);
    expect(['sessions', 'entries', 'blobs'].map((table) => count(workspace, table))).toEqual([0, 0, 1]);
    const [{ answer }] = answeredRequests(workspace);
    expect(readBlob(workspace, answer.evidence[0].hash).toString()).toBe('The plan');
  });

  it('never takes an open session, or a child by itself', async () => {
    const { call, workspace } = await parked();
    expect(await call('archive.delete', { sessions: ['s', 's~1', 'unknown'] })).toEqual([]);
    expect(await call('archive.delete', { before: Date.now() + 1000 })).toHaveLength(0);
    expect(count(workspace, 'sessions')).toBe(2);
  });

  it('keeps a session until the last fork that shares its sub-workflows goes', async () => {
    const { call, decide, workspace } = await parked(['Done.']);
    const { seq } = loadSession(workspace, 's');
    await decide('done');
    const fork = async (session) =>
      (await call('debug.fork', { session, seq, replies: { kind: 'person' }, wait: true })).sessionId;
    const first = await fork('s');
    const second = await fork(first);
    const pruning = { before: Date.now() + 60_000 };
    await call('sessions.cancel', { session: first });
    expect(await call('archive.delete', { ...pruning, dryRun: true })).toHaveLength(1);
    expect(await call('archive.delete', { sessions: ['s', first] })).toEqual([first]);
    expect(await call('archive.delete', pruning)).toHaveLength(0);
    expect(
      [...loadSession(workspace, second).children.keys()].map((id) => loadSession(workspace, id).workflow),
    ).toEqual(['helper']);

    await call('sessions.cancel', { session: second });
    expect(await call('archive.delete', pruning)).toHaveLength(2);
    expect(count(workspace, 'sessions')).toBe(0);
  });

  it('keeps the content that a fork still needs', async () => {
    const replies = [write('scratchpad/notes.md', LONG), 'Done.'];
    const { call, send, workspace } = await scenario({ states: { only: START } }, replies);
    await send();
    const { seq } = loadSession(workspace, 's');
    const { sessionId } = await call('debug.fork', { session: 's', seq, replies: { kind: 'person' }, wait: true });
    expect(await call('archive.delete', { sessions: ['s'] })).toEqual(['s']);
    const { files } = loadSession(workspace, sessionId);
    expect(readBlob(workspace, files.get('scratchpad/notes.md').hash).toString()).toBe(LONG);
  });

  it('prunes only what finished before the time, in the workflow named', async () => {
    const { call, send, workspace } = await scenario({ states: { only: START } }, () => 'Done.', { workflows });
    await send({ session: 'old' });
    await send({ session: 'other', workflow: 'helper' });
    const before = loadSession(workspace, 'other').updatedAt + 1;
    await expect.poll(Date.now).toBeGreaterThan(before);
    await send({ session: 'new' });

    expect(await call('archive.delete', { before, dryRun: true })).toHaveLength(2);
    expect(await call('archive.delete', { before, workflow: 'main' })).toHaveLength(1);
    expect((await call('sessions.list', {})).map(({ sessionId }) => sessionId)).toEqual(['new', 'other']);
  });

  it('leaves nothing in a folder that has no sessions', async () => {
    const { call, root } = tempWorkspace();
    await call('archive.delete', { sessions: ['s'] });
    expect(await call('archive.diskUse', {})).toMatchObject({ sessions: 0, filesBytes: 0 });
    expect(readdirSync(root)).toEqual([]);
  });
});

describe('export and import', () => {
  it('opens elsewhere with its children, files and requests, and asks nobody anything', async () => {
    const from = await parked();
    const text = await exportText(from.call, 's');
    const { call, workspace, root } = tempWorkspace();
    const { sessionId } = await importText(call, text);

    const session = loadSession(workspace, sessionId);
    expect(session).toMatchObject({
      origin: 'import',
      status: 'failed',
      state: 'review',
      ending: { code: 'imported' },
    });
    expect(readBlob(workspace, session.files.get('scratchpad/notes.md').hash).toString()).toBe(LONG);
    expect([...session.children.keys()]).toEqual([`${sessionId}~1`]);
    expect(loadSession(workspace, `${sessionId}~1`)).toMatchObject({ parent: sessionId, spoken: ['Helped.'] });
    const { seq } = from.events('model.replied').at(-1);
    expect(await call('debug.request', { session: sessionId, seq })).toEqual(
      await from.call('debug.request', { session: 's', seq }),
    );
    expect(openRequests(workspace)).toEqual([]);
    expect(readdirSync(join(root, 'sessions')).sort()).toEqual(['.gitignore', '.journal']);
    await expect(call('sessions.decide', { session: sessionId, to: 'done' })).rejects.toThrow('not waiting');
    await expect(call('sessions.resume', { session: sessionId })).rejects.toThrow('not interrupted');
    expect(await importText(call, `\uFEFF${text}\r\n`)).toEqual({ sessionId });
    expect(await call('archive.spending', { since: 0 })).toEqual([]);
  });

  it('adds no decision record, and a fork stays an import', async () => {
    const from = await parked(['Done.']);
    await from.decide('done');
    const { seq } = loadSession(from.workspace, 's');
    const fork = await from.call('debug.fork', { session: 's', seq, wait: true });
    const { call, workspace } = tempWorkspace();
    const { sessionId } = await importText(call, await exportText(from.call, fork.sessionId));
    expect(await call('sessions.get', { session: sessionId })).toMatchObject({ origin: 'import', status: 'completed' });
    expect(loadSession(workspace, `${sessionId}~1`).spoken).toEqual(['Helped.']);
    expect(answeredRequests(workspace)).toEqual([]);
  });

  it('masks a secret that was configured after the session ran, and still imports', async () => {
    const secret = 'tok-0123456789-abcdefghij';
    const from = await parked([], `Use ${secret}.`);
    writeFiles(from.root, { '.env': `SHOP_TOKEN=${secret}` });
    const text = await exportText(from.call, 's');
    expect(text).not.toContain(secret);
    expect(text).not.toContain(sha256(`Use ${secret}.`));

    const { call, workspace } = tempWorkspace();
    const { files } = loadSession(workspace, (await importText(call, text)).sessionId);
    expect(readBlob(workspace, files.get('scratchpad/plan.md').hash).toString()).toMatch(/^Use .+\.$/);
  });

  it("forks on the workspace's own workflow, never on the one in the file", async () => {
    const from = await parked();
    const text = await exportText(from.call, 's');
    const { seq } = loadSession(from.workspace, 's');
    const own = { states: { ...REVIEWED.states, review: { ...REVIEWED.states.review, instructions: 'Ours.' } } };
    const { call } = tempWorkspace(workflowFiles({ main: own, ...workflows }));
    const { sessionId } = await importText(call, text);
    const { outcome } = await call('debug.fork', { session: sessionId, seq, replies: { kind: 'person' }, wait: true });
    expect(outcome.pending.instructions).toBe('Ours.');
  });

  it('refuses a file that is damaged, foreign, newer or too large, and stores none of it', async () => {
    const text = await exportText((await parked()).call, 's');
    const changed = (change) => {
      const file = JSON.parse(text);
      change(file);
      return JSON.stringify(file);
    };
    const { call, root } = tempWorkspace();
    const refusals = [
      [text.slice(0, -20), 'not JSON'],
      ['{"states":{}}', 'not a session'],
      [changed((file) => (file.version = 2)), 'format 2'],
      [text.replaceAll('"path":"scratchpad/plan.md"', '"path":"../plan.md"'), 'a path inside the session'],
      [text.replace('{"text":"The plan"}', '{"text":"Another plan"}'), 'does not match its hash'],
      [changed((file) => file.sessions[0].entries.splice(2, 1)), 'step 3 of a session is missing'],
      [changed((file) => (file.sessions[0].entries[1].events[0].type = 'other')), 'sessions.0.entries.1.events.0.type'],
      [changed((file) => file.sessions.reverse()), 'one tree'],
      [`{"format":"signalbox-session","deep":${'['.repeat(5000)}${']'.repeat(5000)}}`, 'levels deep'],
      [`{"format":"signalbox-session","sessions":[${'{},'.repeat(2_000_000)}{}]}`, '2,000,000 objects'],
      [' '.repeat(48_000_001), '48 MB'],
    ];
    for (const [bad, why] of refusals) await expect(importText(call, bad)).rejects.toThrow(why);
    expect(readdirSync(root)).toEqual([]);
  });
});

it('counts calls with no price as unknown, and a session with no model as free', async () => {
  const { call, send } = await scenario({ states: { only: START } }, [write('scratchpad/a.txt', '12345'), 'Done.'], {
    workflows,
  });
  await send();
  await send({ session: 'played', workflow: 'helper', replies: { kind: 'person' } });
  const rows = await call('archive.spending', { since: 0 });
  expect(rows.map(({ workflow, costUsd, unpriced }) => [workflow, costUsd, unpriced])).toEqual([
    ['helper', 0, 0],
    ['main', undefined, 2],
  ]);
  const { sessions, filesBytes } = await call('archive.diskUse', {});
  expect(sessions).toBe(2);
  expect(filesBytes).toBeGreaterThanOrEqual(5);
});
