import { createHash } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Session } from '#core/domain/session/session.ts';
import { Database } from '#core/platform/storage/database.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import { openFolder, tempFolder } from '#core/testing/folders.ts';
import { nextCommit } from '../commits.ts';
import { journalOf } from '../open.ts';
import { databaseOf } from '../testing/stored.ts';
import { MIGRATIONS } from './migrations.ts';

const noise = (seed, bytes) => createHash('shake256', { outputLength: bytes }).update(`${seed}`).digest();
const prose = (seed, bytes) => Buffer.from(noise(seed, bytes).map((byte) => 'etaoin shrdlu\n'.charCodeAt(byte % 14)));
const spliced = (content, at, removed, added) =>
  Buffer.concat([content.subarray(0, at), added, content.subarray(at + removed)]);

function opened(root = tempFolder()) {
  const { workspace } = openFolder(root);
  const journal = journalOf(workspace);
  const events = [
    { type: 'session.created', workflow: 'main', origin: 'app', replies: { kind: 'provider' } },
    { type: 'turn.ended', status: 'completed' },
  ];
  return {
    journal,
    sql: (query) => databaseOf(workspace).sql(query),
    keep: (id, content) =>
      journal.append([{ ...nextCommit(new Session(id), events), blobs: new Map([[sha256(content), content]]) }], {
        lease: 'take',
      }),
    drop: (id) => Array.fromAsync(journal.delete({ ids: [id] })),
  };
}

it('gives back every version and any part of it, and keeps exactly the chunks that are listed', async () => {
  const { journal, sql, keep, drop } = opened();
  const stretch = fc
    .tuple(
      fc.constantFrom(noise, prose, (seed, bytes) => Buffer.alloc(bytes, seed)),
      fc.nat(3),
    )
    .chain(([make, seed]) => fc.constantFrom(0, 1, 5000, 8192, 40_000, 300_000).map((bytes) => make(seed, bytes)));
  const step = fc.record({
    added: stretch,
    at: fc.nat(),
    removed: fc.nat(200_000),
    length: fc.nat(300_000),
    dropped: fc.nat(8),
  });
  const kept = [];
  let content = Buffer.of();
  for (const [index, { added, at, removed, length, dropped }] of fc.sample(step, { seed: 5, numRuns: 60 }).entries()) {
    const offset = at % (content.length + 1);
    content = spliced(content, offset, index % 20 === 19 ? Infinity : removed, added);
    await keep(`s${index}`, content);
    kept.push([`s${index}`, sha256(content)]);
    const part = await journal.blob(sha256(content), { offset, length });
    expect(part.equals(content.subarray(offset, offset + length))).toBe(true);
    for (const [id] of kept.splice(dropped, 1)) await drop(id);
    expect(sql('SELECT id, uses FROM chunks ORDER BY id').raw().all()).toEqual(
      sql('SELECT value, count(*) FROM segments, json_each(chunks) GROUP BY value ORDER BY value').raw().all(),
    );
  }
  for (const [id, hash] of kept) {
    expect(sha256(await journal.blob(hash))).toBe(hash);
    await drop(id);
  }
  expect(sql('SELECT count(*) FROM chunks').pluck().get()).toBe(0);
});

it('takes little room for a word that is added anywhere in a large content', async () => {
  const { journal, keep } = opened();
  let content = prose(1, 1_200_000);
  await keep('first', content);
  const before = (await journal.size()).journalBytes;
  expect(before).toBeLessThan(content.length);
  for (const [index, at] of fc.sample(fc.nat(content.length), { seed: 2, numRuns: 15 }).entries())
    await keep(`s${index}`, (content = spliced(content, at, 0, Buffer.from('word'))));
  expect(((await journal.size()).journalBytes - before) / 15).toBeLessThan(10_000);
});

it.each(['DELETE FROM chunks WHERE id = 2', 'UPDATE chunks SET content = substr(content, 1, 99) WHERE id = 2'])(
  'says that a content is damaged, and gives none of it (%s)',
  async (damage) => {
    const { journal, sql, keep } = opened();
    await keep('s', prose(1, 50_000));
    sql(damage).run();
    await expect(journal.blob(sha256(prose(1, 50_000)))).rejects.toThrow('journal.db is damaged: chunk 2');
  },
);

it('reads what 0.1.0 stored whole, and in chunks of its own', async () => {
  const root = tempFolder();
  const [whole, large] = [prose(1, 50_000), noise(2, 2 ** 20 + 10)];
  mkdirSync(join(root, 'sessions/.journal'), { recursive: true });
  {
    using db = new Database(join(root, 'sessions/.journal/journal.db'), MIGRATIONS.slice(0, 1));
    const insert = db.sql('INSERT INTO blobs (hash, content) VALUES (unhex(?), ?)');
    insert.run(sha256(whole), whole);
    insert.run(sha256(large), Buffer.of());
    for (const start of [0, 2 ** 20])
      db.sql('INSERT INTO chunks VALUES (2, ?, ?)').run(start, large.subarray(start, start + 2 ** 20));
  }
  const { journal, sql, keep, drop } = opened(root);
  for (const content of [whole, large]) {
    expect(sha256(await journal.blob(sha256(content)))).toBe(sha256(content));
    const part = await journal.blob(sha256(content), { offset: content.length - 20, length: 99 });
    expect(part).toEqual(content.subarray(-20));
  }
  await keep('s', large);
  await drop('s');
  expect(sql('SELECT count(*) FROM chunks').pluck().get()).toBe(0);
});
