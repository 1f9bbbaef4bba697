import { appendFileSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, vi } from 'vitest';
import { CHUNK_BYTES } from '#core/adapters/journal/ahead.ts';
import { lastSeq } from '#core/adapters/journal/read.ts';
import { deleteSessions } from '#core/features/archive/delete.ts';
import { pace } from '#core/platform/pace.ts';
import { fork } from '../inputs/fork.ts';
import { calls, edges, scenario, START } from '../testing/scenario.ts';

// Wherever long work lets others have their turn, the world may change. These tests change it at those points.
vi.mock('../../platform/pace.ts', () => ({ pace: vi.fn(async () => {}) }));

/** Does `act` at the first pause at which `isDue` holds. */
function atPause(act, isDue = () => true) {
  pace.mockImplementation(async () => {
    if (!isDue()) return;
    pace.mockReset();
    await act();
  });
}

const nth = (left) => () => --left === 0;
const LARGE = Buffer.alloc(3 * CHUNK_BYTES, 7);

it('makes no fork of a session that is deleted meanwhile', async () => {
  const s = await scenario({ states: { work: START } }, () => 'Ok.');
  await s.send();
  const seq = lastSeq(s.workspace, 's');
  atPause(() => deleteSessions(s.workspace, ['s']));
  await expect(fork(s.workspace, { session: 's', seq })).rejects.toMatchObject({ code: 'unknown-session' });
  expect(await s.call('sessions.list', {})).toEqual([]);
});

it('refuses a decision whose evidence changes while a large file is hashed for it', async () => {
  const evidence = ['docs/sum.txt', 'docs/scan.bin'];
  const review = { ...START, type: 'human', evidence, transitions: edges('end') };
  const files = { 'signalbox.toml': '[mounts.docs]\npath = "docs"\n', 'docs/sum.txt': '10', 'docs/scan.bin': LARGE };
  const s = await scenario({ states: { review, end: null } }, () => 'Ok.', { files });
  const { id: request } = (await s.send()).pending;
  atPause(() => writeFileSync(join(s.root, 'docs/sum.txt'), '10000'), nth(3));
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
  const isThird = nth(3);
  atPause(
    () => appendFileSync(join(s.root, written), 'more'),
    () => s.model.requests.length > 0 && isThird(),
  );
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
  atPause(() => s.core.close(), nth(3));
  await expect(s.decide('end')).rejects.toMatchObject({ code: 'interrupted' });
});

it('tells the slower of two deciders who decided, and not what the session has changed since', async () => {
  const evidence = ['docs/scan.bin', 'docs/sum.txt'];
  const review = { ...START, type: 'human', evidence, transitions: edges('end') };
  const files = { 'signalbox.toml': '[mounts.docs]\npath = "docs"\n', 'docs/sum.txt': '10', 'docs/scan.bin': LARGE };
  const s = await scenario({ states: { review, end: null } }, () => 'Ok.', { files });
  const { id: request } = (await s.send()).pending;
  const decide = () => s.call('inbox.decide', { request, to: 'end', wait: true });
  atPause(() => decide().then(() => writeFileSync(join(s.root, 'docs/sum.txt'), '0')), nth(3));
  await expect(decide()).rejects.toMatchObject({ code: 'already-decided' });
});
