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
  expect(await call('documents.drafts', {})).toMatchObject({ drafts: [{ text: 'early, and more' }] });
});

it('keeps a draft that another window restored and discarded, and drops the copy of one that was continued', async () => {
  const { call, core } = tempWorkspace({ [PATH]: 'base' });
  const a = await windowOn(call);
  await type(a, 'typed');
  const [b, c] = [await windowOn(call), await windowOn(call)];
  core.events.subscribe(
    ({ topic, key }) => topic === 'drafts' && [a, b, c].forEach((each) => void each.draftDropped(key)),
  );
  b.discard(PATH);
  await b.flushDrafts();
  await expect.poll(() => call('documents.drafts', {})).toMatchObject({ drafts: [{ text: 'typed' }] });
  expect([a, b, c].map((each) => each.get(PATH).text)).toEqual(['typed', 'base', 'base']);
});

it('tells of a damaged draft, keeps its file, and restores the others', async () => {
  const { call, core, workspace } = tempWorkspace({ [PATH]: 'base' });
  await type(await windowOn(call), 'draft');
  const damaged = join('drafts', workspace.id, 'cut.json');
  writeFiles(core.home, { [damaged]: '{"format":1,"text":"My lo' });
  const documents = await windowOn(call);
  expect(documents.get(PATH).text).toBe('draft');
  await documents.save(() => true);
  expect(documents.store.getState().unreadableDrafts).toEqual([join(core.home, damaged)]);
  expect(readFileSync(join(core.home, damaged), 'utf8')).toContain('My lo');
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
  await documents.save(() => true);
  expect(readFileSync(join(root, PATH), 'utf8')).toBe('base!');
});
