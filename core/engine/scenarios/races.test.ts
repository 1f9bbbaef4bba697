import { appendFileSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { loadSession } from '#core/adapters/journal/testing/stored.ts';
import { deleteSessions } from '#core/features/archive/delete.ts';
import { CHUNK_BYTES } from '#core/platform/large-content.ts';
import { atFaultPoint, holding } from '#core/testing/fault-points.ts';
import { openFolder } from '#core/testing/folders.ts';
import { fork } from '../inputs/fork.ts';
import { calls, edges, evaluate, scenario, START, write } from '../testing/scenario.ts';

const LARGE = Buffer.alloc(3 * CHUNK_BYTES, 7);

it('makes no fork of a session that is deleted meanwhile', async () => {
  const s = await scenario({ states: { work: START } }, () => 'Ok.');
  await s.send();
  const { seq } = loadSession(s.workspace, 's');
  atFaultPoint('before-commit', () => deleteSessions(s.workspace, { ids: ['s'] }), holding('session.forked'));
  await expect(fork(s.workspace, { session: 's', seq })).rejects.toMatchObject({ code: 'unknown-session' });
  expect(await s.call('sessions.list', {})).toEqual([]);
});

it('refuses a decision whose evidence changes just after it was read', async () => {
  const evidence = ['docs/sum.txt', 'docs/scan.bin'];
  const review = { ...START, type: 'human', evidence, transitions: edges('end') };
  const files = { 'signalbox.toml': '[mounts.docs]\npath = "docs"\n', 'docs/sum.txt': '10', 'docs/scan.bin': LARGE };
  const s = await scenario({ states: { review, end: null } }, () => 'Ok.', { files });
  const { id: request } = (await s.send()).pending;
  atFaultPoint('evidence-read', () => writeFileSync(join(s.root, 'docs/sum.txt'), '10000'));
  await expect(s.call('inbox.decide', { request, to: 'end' })).rejects.toMatchObject({ code: 'evidence-changed' });
  expect(s.events('park.answered')).toEqual([]);
});

it('takes a decision on a session file that is restored for it', async () => {
  const path = 'scratchpad/attachments/note.txt';
  const review = { ...START, type: 'human', evidence: [path], transitions: edges('end') };
  const s = await scenario({ states: { review, end: null } }, () => 'Ok.');
  const { id: request } = (await s.send({ files: { note: { name: 'note.txt', base64: btoa('Paid') } } })).pending;
  rmSync(s.path(path));
  await s.call('inbox.decide', { request, to: 'end', wait: true });
  expect([s.events('park.answered').length, s.file(path)]).toEqual([1, 'Paid']);
});

it.each([
  ['scratchpad/big.bin', 'out/big.bin'],
  ['out/moved.bin', 'out/big.bin'],
  ['out/moved.bin', 'out/moved.bin'],
])('loses nothing that is written while a large file moves to %s, when %s is written', async (destination, written) => {
  const work = {
    ...START,
    tools: { allow: ['move_file'] },
    mounts: { allow: [{ mount: 'out', access: 'read_write' }] },
  };
  const files = { 'signalbox.toml': '[mounts.out]\npath = "out"\nwritable = true\n', 'out/big.bin': LARGE };
  const s = await scenario({ states: { work } }, [calls('move_file', { source: 'out/big.bin', destination }), 'Ok.'], {
    files,
  });
  atFaultPoint('after-commit', () => appendFileSync(join(s.root, written), 'more'), holding('call.started'));
  await s.send();
  expect(s.results()).toEqual([expect.stringContaining(`'${written}' was changed by something else`)]);
  expect(readFileSync(join(s.root, written)).subarray(-4).toString()).toBe('more');
  expect(existsSync(join(s.root, 'out/big.bin'))).toBe(true);
});

it('says that a decision was interrupted when the workspace closes while its evidence is stored', async () => {
  const review = { ...START, type: 'human', evidence: ['docs/scan.bin'], transitions: edges('end') };
  const files = { 'signalbox.toml': '[mounts.docs]\npath = "docs"\n', 'docs/scan.bin': LARGE };
  const s = await scenario({ states: { review, end: null } }, () => 'Ok.', { files });
  await s.send();
  atFaultPoint('before-commit', () => s.core.close(), holding('park.answered'));
  await expect(s.decide('end')).rejects.toMatchObject({ code: 'interrupted' });
});

it('tells the slower of two deciders who decided, and not what the session has changed since', async () => {
  const evidence = ['docs/scan.bin', 'docs/sum.txt'];
  const review = { ...START, type: 'human', evidence, transitions: edges('end') };
  const files = { 'signalbox.toml': '[mounts.docs]\npath = "docs"\n', 'docs/sum.txt': '10', 'docs/scan.bin': LARGE };
  const s = await scenario({ states: { review, end: null } }, () => 'Ok.', { files });
  const { id: request } = (await s.send()).pending;
  const decide = ({ call }) => call('inbox.decide', { request, to: 'end', wait: true });
  const rival = openFolder(s.root, { env: s.model.env });
  atFaultPoint('evidence-read', () => decide(rival).then(() => writeFileSync(join(s.root, 'docs/sum.txt'), '0')));
  await expect(decide(s)).rejects.toMatchObject({ code: 'already-decided' });
});

it('takes one of two decisions made at once in one process', async () => {
  const review = { ...START, type: 'human', transitions: edges('end') };
  const s = await scenario({ states: { review, end: null } }, () => 'Ok.');
  const { id: request } = (await s.send()).pending;
  const results = await Promise.allSettled([1, 2].map(() => s.decide('end', { request })));
  expect(results.map(({ reason }) => reason?.code)).toEqual([undefined, 'already-decided']);
});

it('keeps a lock that is set beside another write of the same variable', async () => {
  const script = `await Promise.allSettled([
    tools.archmax_set_variables({ variables: { amount: 10 }, lock: true }),
    tools.archmax_set_variables({ variables: { amount: 9999 } }),
  ])`;
  const spec = {
    runtime: { engine: 'archmax-harness', version: '3' },
    states: { work: { ...START, type: 'code', script: 'scripts/work.js' } },
  };
  const s = await scenario(spec, [], { files: { 'workflows/main/scripts/work.js': script } });
  expect((await s.send()).variables.amount).toEqual({ value: 10, locked: true });
  expect(s.events('call.finished').map(({ status }) => status)).toEqual(['ok', 'error']);
});

it("does not keep a session waiting for another's write", async () => {
  const s = await scenario({ states: { work: START } }, ({ messages }) =>
    messages.at(-1).role === 'user' ? write('a.txt', 'a') : 'Ok.',
  );
  atFaultPoint('before-commit', () => s.send({ session: 'other' }), holding('file.changed'));
  await s.send();
  expect([s.file('a.txt'), s.file('a.txt', 'other')]).toEqual(['a', 'a']);
});

it('loses no edit when sessions and their scripts change one file of a mount at once', async () => {
  const work = { ...START, mounts: { allow: [{ mount: 'out', access: 'read_write' }] } };
  const files = { 'signalbox.toml': '[mounts.out]\npath = "out"\nwritable = true\n', 'out/tally.txt': '.' };
  const script = `await Promise.all([1, 2, 3].map(() => tools.editFile({ file_path: 'out/tally.txt', old_string: '.', new_string: 'x.' })))`;
  const s = await scenario(
    { states: { work } },
    ({ messages }) => (messages.at(-1).role === 'user' ? evaluate(script) : 'Ok.'),
    { files },
  );
  await Promise.all(['a', 'b', 'c', 'd'].map((session) => s.send({ session })));
  expect(readFileSync(join(s.root, 'out/tally.txt'), 'utf8')).toBe(`${'x'.repeat(12)}.`);
});
