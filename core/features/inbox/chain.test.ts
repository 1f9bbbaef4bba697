import { copyFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { databaseOf } from '#core/adapters/journal/testing/stored.ts';
import { advance, edges, scenario, START, systemOf, together, write } from '#core/engine/testing/scenario.ts';
import { openFolder, tempFolder } from '#core/testing/folders.ts';
import { auditExport } from './chain.ts';

const KEY = 'tok-1234567890';

async function threeDecisions() {
  const states = {
    work: { ...START, transitions: edges('review') },
    review: { type: 'human', evidence: ['a.txt'], transitions: edges('done') },
    done: null,
  };
  const reply = (request) =>
    systemOf(request).includes('Current state: work')
      ? together(write('a.txt', 'Pay 10'), advance('review'))
      : 'Noted.';
  const files = { 'signalbox.toml': '[decisions."main.review"]\neditable = ["id"]' };
  const s = await scenario({ states }, reply, { files, env: { ERP_TOKEN: KEY } });
  for (const by of ['ana', 'ben', 'cy']) {
    await s.send({ session: by, variables: { id: 1 } });
    await s.decide('done', { session: by, by, comment: `Ça va, ${KEY} [redacted:`, set: { id: '9007199254740993' } });
  }
  return s;
}

it('finds each way to change the stored history', async () => {
  const s = await threeDecisions();
  const { lastHash, ...clean } = await s.call('inbox.verify', {});
  expect(clean).toEqual({ records: 3, problems: [] });
  const db = databaseOf(s.workspace);
  for (const [tampering, found] of [
    ["UPDATE requests SET answer = replace(answer, 'ben', 'eve')", /^Record 2 .* was changed in History/],
    ["UPDATE requests SET park = replace(park, 'When done', 'If done') WHERE session = 'cy'", /^Record 3 .* changed/],
    ["DELETE FROM requests WHERE session = 'cy'", /^Record 3 .* was removed/],
    ["UPDATE history SET link = replace(link, 'ana', 'eve')", /^Record 1 .* was changed\.$/],
    ["DELETE FROM requests WHERE session = 'ben'; DELETE FROM history WHERE seq = 2", /^Record 2 was removed/],
    ["DELETE FROM requests WHERE session = 'cy'; DELETE FROM history WHERE seq = 3", /^No record has the given hash/],
    [
      "INSERT INTO requests SELECT 'x', session, kind, title, park, answer, 1, names FROM requests LIMIT 1",
      /not in the chain/,
    ],
    [
      "UPDATE blobs SET content = CAST('Pay 99' AS BLOB) WHERE content = CAST('Pay 10' AS BLOB)",
      /its evidence \w+ was changed/,
    ],
  ]) {
    db.exec(`BEGIN; ${tampering}`);
    expect((await s.call('inbox.verify', { lastHash })).problems).toEqual([expect.stringMatching(found)]);
    db.exec('ROLLBACK');
  }
});

it('verifies an export, and no changed, shortened or lengthened one', async () => {
  const s = await threeDecisions();
  await s.call('archive.delete', { sessions: ['ana'] });
  const { lastHash } = await s.call('inbox.verify', {});
  const { text } = await s.call('inbox.export', { format: 'json' });
  expect(text).toContain('9007199254740993');
  expect(text).not.toContain(KEY);
  expect(auditExport(text, lastHash)).toEqual({ records: 3, lastHash, problems: [] });

  const records = text.slice(2, -3).split(/(?<=^ {2}\}),\n/m);
  const problemsOf = (parts) => auditExport(`[${parts.join()}]`, lastHash).problems;
  expect(problemsOf(records.toReversed())).toEqual([]);
  for (const index of [0, 1, 2]) {
    expect(problemsOf(records.toSpliced(index, 1))).toHaveLength(1);
    expect(problemsOf([...records, records[index]])).toHaveLength(1);
  }
  const covered = [
    ...text.replaceAll(/"(workspace|folder)": .*/g, (line) => ' '.repeat(line.length)).matchAll(/[a-z\d]/g),
  ];
  const changeOne = fc.asyncProperty(fc.constantFrom(...covered), async ({ index }) => {
    const changed = text.slice(0, index) + (text[index] === '7' ? '8' : '7') + text.slice(index + 1);
    const { problems } = await Promise.try(auditExport, changed, lastHash).catch(() => ({ problems: ['unreadable'] }));
    expect(problems).not.toEqual([]);
  });
  await fc.assert(changeOne, { seed: 19, numRuns: 300 });
});

it('takes in the records of release 0.1.0', async () => {
  const root = tempFolder();
  mkdirSync(join(root, 'sessions/.journal'), { recursive: true });
  copyFileSync(
    join(import.meta.dirname, '../../platform/storage/fixtures/0.1.0/journal.db'),
    join(root, 'sessions/.journal/journal.db'),
  );
  const { call } = openFolder(root);
  const { records } = await call('inbox.history', { limit: 100 });
  expect(records).not.toEqual([]);
  expect(await call('inbox.verify', {})).toMatchObject({ records: records.length, problems: [] });
  expect(JSON.parse((await call('inbox.export', { format: 'json' })).text)).toMatchObject(
    JSON.parse(JSON.stringify(records)),
  );
});
