import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { tempWorkspace, writeFiles } from '#core/testing/folders.ts';
import { Documents } from './documents.ts';

const PATH = 'notes.md';

async function windowOn(call) {
  const documents = new Documents(call);
  await documents.open(PATH);
  await documents.flushDrafts();
  return documents;
}

function type(documents, text) {
  documents.change(new Map([[PATH, text]]));
  return documents.flushDrafts();
}

it('offers the drafts that two windows left of one file, one after the other', async () => {
  const { call } = tempWorkspace({ [PATH]: 'base' });
  const [a, b] = [await windowOn(call), await windowOn(call)];
  await type(a, 'from');
  await type(a, 'from A');
  await type(b, 'from B');
  const offered = [];
  for (let launch = 0; launch < 3; launch++) {
    const next = await windowOn(call);
    offered.push(next.get(PATH).text);
    next.discard(PATH);
    await next.flushDrafts();
  }
  expect(offered.toSorted((x, y) => x.localeCompare(y))).toEqual(['base', 'from A', 'from B']);
});

it('keeps a draft when another window discards an older copy of it', async () => {
  const { call } = tempWorkspace({ [PATH]: 'base' });
  const a = await windowOn(call);
  await type(a, 'early');
  const b = await windowOn(call);
  await type(a, 'early, and more');
  b.discard(PATH);
  await b.flushDrafts();
  expect(await call('documents.drafts', {})).toMatchObject([{ text: 'early, and more' }]);
});

it('shows the disk again after a draft was discarded while its file was unreadable', async () => {
  const { call, root } = tempWorkspace({ [PATH]: 'base' });
  await type(await windowOn(call), 'draft');
  writeFiles(root, { [PATH]: Buffer.from([255, 254, 0]) });
  const documents = await windowOn(call);
  documents.discard(PATH);
  await documents.flushDrafts();
  writeFiles(root, { [PATH]: 'base' });
  await documents.refresh();
  await type(documents, `${documents.get(PATH).text}!`);
  await documents.save();
  expect(readFileSync(join(root, PATH), 'utf8')).toBe('base!');
});
