import { readdirSync, readFileSync, rmSync, truncateSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { expect, it, onTestFinished, vi } from 'vitest';
import { journalOf } from '#core/adapters/journal/open.ts';
import { storeAhead } from '#core/adapters/journal/sqlite/blobs.ts';
import { readBlob, databaseOf } from '#core/adapters/journal/testing/stored.ts';
import { MAX_FILE_BYTES } from '#core/domain/session/limits.ts';
import { deleteSessions } from '#core/features/archive/delete.ts';
import { CHUNK_BYTES } from '#core/platform/large-content.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import { calls, edges, scenario, START } from '../testing/scenario.ts';

const SECRET = 'key-0123456789-abcdef';
const PATH = 'scratchpad/attachments/big.bin';
const REVIEW = {
  states: { review: { ...START, type: 'human', evidence: [PATH], transitions: edges('end') }, end: null },
};

/** `word` lies across the end of the first piece that is searched for secrets. */
const large = (word, fill = 0xe9) =>
  Buffer.concat([Buffer.alloc(CHUNK_BYTES - 5, fill), Buffer.from(word), Buffer.alloc(CHUNK_BYTES + 99, 7)]);
const attached = (content) => ({ files: { sheet: { name: 'big.bin', base64: content.toString('base64') } } });
const inChunks = ({ workspace }) =>
  databaseOf(workspace).sql('SELECT count(DISTINCT blob) FROM segments').pluck().get();

it('stores a large attachment and edited evidence in chunks, sealing a secret that straddles two', async () => {
  const s = await scenario(REVIEW, () => 'Ok.', { env: { SERVICE_TOKEN: SECRET } });
  await s.send(attached(large(SECRET)));
  const hash = sha256(large(SECRET));
  expect(s.events('park.opened')[0].park.evidence[0].hash).toBe(hash);
  const journal = journalOf(s.workspace);
  expect(readBlob(s.workspace, hash).includes(SECRET)).toBe(false);
  expect([readFileSync(s.path(PATH)), await journal.blob(hash)].map(sha256)).toEqual([hash, hash]);
  const sizes = [0, 10, CHUNK_BYTES, CHUNK_BYTES + 1, 3 * CHUNK_BYTES];
  for (const [offset, length] of sizes.flatMap((offset) => sizes.map((length) => [offset, length]))) {
    const part = large(SECRET).subarray(offset, offset + length);
    expect((await journal.blob(hash, { offset, length })).equals(part)).toBe(true);
    const stored = readBlob(s.workspace, hash).subarray(offset, offset + length);
    expect(readBlob(s.workspace, hash, { offset, length }).equals(stored)).toBe(true);
  }
  expect(inChunks(s)).toBe(1);

  writeFileSync(s.path(PATH), large(SECRET, 1));
  await s.decideOnEdit('end');
  const [decided] = s.events('park.answered')[0].answer.evidence;
  await deleteSessions(s.workspace, { ids: ['s'] });
  expect(sha256(await journal.blob(decided.hash))).toBe(sha256(large(SECRET, 1)));
  expect(inChunks(s)).toBe(1);
});

it('keeps one copy of what is stored twice at once, and later collects only what no commit named', async () => {
  const s = await scenario(REVIEW, () => 'Ok.');
  const store = (content) => storeAhead(journalOf(s.workspace).file, sha256(content), content);
  await s.send(attached(large('held')));
  await Promise.all([store(large('left')), store(large('left'))]);
  expect(inChunks(s)).toBe(2);

  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 86_400_000);
  onTestFinished(() => clock.mockRestore());
  await store(large('next'));
  expect(() => readBlob(s.workspace, sha256(large('left')))).toThrow('has no content');
  expect(readBlob(s.workspace, sha256(large('held'))).equals(large('held'))).toBe(true);
  expect(inChunks(s)).toBe(2);
});

it('restores a large file that is gone, and attaches it again by its hash', async () => {
  const s = await scenario(REVIEW, () => 'Ok.');
  const hash = sha256(large('kept'));
  await s.send(attached(large('kept')));
  rmSync(s.path(PATH));
  await s.decide('end');
  await s.send({ session: 'again', files: { sheet: { name: 'big.bin', hash } } });
  expect(['s', 'again'].map((session) => sha256(readFileSync(s.path(PATH, session))))).toEqual([hash, hash]);
});

it('leaves no draft of a file that was committed, and later collects one that never was', async () => {
  const s = await scenario(REVIEW, () => 'Ok.');
  await s.send(attached(large('first')));
  const folder = join(s.root, 'sessions/.journal/drafts');
  writeFileSync(join(folder, `${Date.now()}-left`), 'left');
  expect(readdirSync(folder)).toHaveLength(1);
  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 86_400_000);
  onTestFinished(() => clock.mockRestore());
  await s.send({ session: 'later', ...attached(large('second')) });
  expect(readdirSync(folder)).toEqual([]);
});

it('refuses a decision when evidence that is too large to keep has changed', async () => {
  const review = { ...REVIEW.states.review, evidence: ['docs/film.bin'] };
  const files = { 'signalbox.toml': '[mounts.docs]\npath = "docs"\n', 'docs/film.bin': '' };
  const s = await scenario({ states: { review, end: null } }, () => 'Ok.', { files });
  const film = join(s.root, 'docs/film.bin');
  truncateSync(film, MAX_FILE_BYTES + 1);
  const { id: request } = (await s.send()).pending;
  writeFileSync(film, 'cut', { flag: 'r+' });
  await expect(s.call('inbox.decide', { request, to: 'end' })).rejects.toMatchObject({ code: 'evidence-changed' });

  const evidence = await s.call('inbox.evidence', { request });
  await s.call('inbox.decide', { request, to: 'end', evidence, wait: true });
  expect(s.events('park.answered')[0].answer.evidence).toEqual([
    { path: 'docs/film.bin', hash: sha256(readFileSync(film)), bytes: MAX_FILE_BYTES + 1 },
  ]);
  expect(inChunks(s)).toBe(0);
});

it('moves a large file into a mount and back', async () => {
  const work = {
    ...START,
    tools: { allow: ['move_file'] },
    mounts: { allow: [{ mount: 'out', access: 'read_write' }] },
  };
  const files = { 'signalbox.toml': '[mounts.out]\npath = "out"\nwritable = true\n', 'out/other': '' };
  const move = (source, destination) => calls('move_file', { source, destination });
  const replies = [move(PATH, 'out/new/big.bin'), move('out/new/big.bin', 'scratchpad/back.bin'), 'Ok.'];
  const s = await scenario({ states: { work } }, replies, { files });
  await s.send(attached(large('moved')));
  expect(s.events('call.started')[1].changes).toContainEqual({
    path: 'out/new/big.bin',
    before: sha256(large('moved')),
    after: null,
  });
  expect(readFileSync(s.path('scratchpad/back.bin')).equals(large('moved'))).toBe(true);
  expect(readdirSync(join(s.root, 'out/new'))).toEqual([]);
});

it('moves a large file whole while the same script makes other calls', async () => {
  const code = `let moving = true;
    const move = tools.moveFile({ source: '${PATH}', destination: 'scratchpad/moved.bin' }).finally(() => (moving = false));
    for (let n = 0; n < 150 && moving; n++) await tools.ls({ path: 'scratchpad' });
    await move`;
  const work = { ...START, tools: { allow: ['move_file', 'ls', 'archmax_eval'] } };
  const s = await scenario({ states: { work } }, [calls('archmax_eval', { code }), 'Ok.']);
  await s.send(attached(large('word')));
  expect(sha256(readFileSync(s.path('scratchpad/moved.bin')))).toBe(sha256(large('word')));
});

it('takes in a file that a person copies over it with an older date', async () => {
  const s = await scenario(REVIEW, () => 'Ok.');
  await s.send(attached(large('first')));
  // A file's times come from a clock that ticks only every few milliseconds.
  await setTimeout(20);
  writeFileSync(s.path(PATH), large('fixed'));
  utimesSync(s.path(PATH), 1e9, 1e9);
  await s.decideOnEdit('end');
  expect(s.events('file.changed').at(-1).content.hash).toBe(sha256(large('fixed')));
  expect(readFileSync(s.path(PATH)).equals(large('fixed'))).toBe(true);
});
