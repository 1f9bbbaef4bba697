import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { moveStates, setField } from '#core/domain/editing/operations.ts';
import { tempWorkspace, writeFiles } from '#core/testing/folders.ts';
import { Documents, isDirty } from './documents.ts';
import { WorkflowDocuments } from './workflows.ts';

const SPEC = 'workflows/a/workflow.yaml';
const TEXT = `instructions: Be brief.
states:
  one:
    triggers: { manual: }
    instructions: >- # short
      Go on to two.
    transitions:
      - { to: two, description: Always. }
  two:
`;

async function launch({ call, root }, answer = true) {
  const documents = new Documents(call);
  const ask = vi.fn(async () => answer);
  const workflows = new WorkflowDocuments(documents, ask);
  onTestFinished(() => documents.flushDrafts());
  documents.show('workflows/a');
  await workflows.open('a');
  return {
    documents,
    workflows,
    ask,
    root,
    text: (path = SPEC) => documents.get(path).text,
    onDisk: () => readFileSync(join(root, SPEC), 'utf8'),
    type: (text, path = SPEC) => documents.change(new Map([[path, text]])),
    changeOnDisk: async (text) => {
      writeFiles(root, { [SPEC]: text });
      await documents.refresh(SPEC);
    },
  };
}
const start = (files = {}, answer) => launch(tempWorkspace({ [SPEC]: TEXT, ...files }), answer);

describe('undo', () => {
  it('takes back canvas and text edits in one order', async () => {
    const { documents, workflows, text, type } = await start();
    await workflows.edit('a', moveStates([['two', { x: 1, y: 2 }]]));
    const moved = text();
    type(`# hi\n${moved}`);
    await documents.travel('undo');
    expect(text()).toBe(moved);
    await documents.travel('undo');
    expect(workflows.get('a')).toMatchObject({ text: TEXT, dirty: false });
    await documents.travel('redo');
    expect(workflows.get('a').workflow.states.get('two').position).toEqual({ x: 1, y: 2 });
  });

  it('makes one step of typing in a field, which keeps its style though it was emptied', async () => {
    const { documents, workflows, text } = await start();
    for (const value of [undefined, 'G', 'Go\n\n', 'Go ', 'Go now.']) {
      await workflows.edit('a', setField(['states', 'one', 'instructions'], value), { coalesce: 'instructions' });
    }
    expect(text()).toBe(TEXT.replace('Go on to two.', 'Go now.'));
    await documents.travel('undo');
    expect(text()).toBe(TEXT);
  });

  it('makes one step of a rename across files', async () => {
    const testCase = 'workflows/a/tests/b.test.yaml';
    const { documents, workflows, text } = await start({ [testCase]: 'steps:\n  - reachedState: two\n' });
    expect(await workflows.renameState('a', 'two', 'end')).toEqual([{ file: SPEC, line: 6, text: 'Go on to two.' }]);
    expect(text(testCase)).toContain('reachedState: end');
    await documents.travel('undo');
    expect(documents.files.filter(isDirty)).toEqual([]);
  });

  it("takes back the user's edits, and never a change from outside", async () => {
    const { documents, text, type, changeOnDisk } = await start();
    const theirs = (mine) => `# theirs\n${mine.replace('Always.', 'Often.')}`;
    const [first, second] = [TEXT.replace('short', 'long'), TEXT.replace('short', 'long').replace('one:', 'uno:')];
    type(first);
    type(second);
    await documents.save(SPEC);
    await changeOnDisk(theirs(second));
    for (const [direction, mine] of [
      ['undo', first],
      ['undo', TEXT],
      ['undo', TEXT],
      ['redo', first],
      ['redo', second],
    ]) {
      await documents.travel(direction);
      expect(text()).toBe(theirs(mine));
    }
  });

  it('passes over an edit whose line was changed outside, and says so', async () => {
    const { documents, text, type, changeOnDisk } = await start();
    type(TEXT.replace('brief', 'kind'));
    type(text().replace('Always', 'Mine'));
    await documents.save(SPEC);
    await changeOnDisk(text().replace('Mine', 'Theirs'));
    await expect(documents.travel('undo')).rejects.toThrow('changed outside');
    await documents.travel('undo');
    expect(text()).toBe(TEXT.replace('Always', 'Theirs'));
  });

  it('leaves files that are out of sight alone', async () => {
    const { documents, text, type } = await start({ 'other.md': 'a' });
    await documents.open('other.md');
    type('title: x');
    type('b', 'other.md');
    await documents.travel('undo');
    expect([text(), text('other.md')]).toEqual([TEXT, 'b']);
  });
});

it('keeps the last good graph while the text is broken, and refuses edits', async () => {
  const { workflows, type } = await start();
  type('states: [');
  expect(workflows.get('a')).toMatchObject({ broken: true, diagnostics: [{ severity: 'error' }] });
  expect(workflows.get('a').workflow.states.size).toBe(2);
  await expect(workflows.edit('a', setField(['title'], 'x'))).rejects.toThrow('Fix the text first');
});

it('validates unsaved text against the workspace', async () => {
  const { workflows } = await start();
  await workflows.edit('a', setField(['skills', 'allow_always'], ['nope']));
  await expect.poll(() => workflows.get('a').diagnostics).toMatchObject([{ field: 'skills.allow_always.0' }]);
});

it.each([true, false])('asks before an edit changes the inferred contract (answer: %s)', async (answer) => {
  const { workflows, ask, text } = await start({}, answer);
  expect(await workflows.edit('a', setField(['states', 'two', 'type'], 'code'))).toBe(answer);
  expect(ask).toHaveBeenCalledWith({ from: 1, to: 3, pin: 3 });
  expect(text().includes('version: "3"')).toBe(answer);
  expect(text().includes('type: code')).toBe(answer);
});

describe('a change on disk', () => {
  it('reloads a clean file', async () => {
    const { workflows, changeOnDisk } = await start();
    await changeOnDisk('title: Theirs');
    expect(workflows.get('a')).toMatchObject({ text: 'title: Theirs', dirty: false });
  });

  it.each([
    ['far from the edit', (text) => text.replace('Always', 'Often')],
    ['on the next line', (text) => text.replace('states:', 'states: # all')],
    ['to every line ending', (text) => text.replaceAll('\n', '\r\n')],
  ])('%s is merged, also by a save that is the first to meet it', async (_, theirs) => {
    const { documents, root, onDisk, type } = await start();
    const mine = TEXT.replace('brief', 'kind');
    type(mine);
    writeFiles(root, { [SPEC]: theirs(TEXT) });
    await documents.save(SPEC);
    expect(onDisk()).toBe(theirs(mine));
  });

  it('asks only about the lines that collide, and Undo gives each side back', async () => {
    const { documents, text, type, changeOnDisk } = await start();
    const version = (word) => TEXT.replace('brief', word).replace('short', 'mine').replace('Always', 'Theirs');
    type(TEXT.replace('brief', 'kind').replace('short', 'mine'));
    await changeOnDisk(TEXT.replace('brief', 'blunt').replace('Always', 'Theirs'));
    documents.resolve(SPEC, documents.get(SPEC).conflict, () => 'mine');
    await documents.save(SPEC);
    for (const word of ['kind', 'blunt', 'kind']) {
      expect(text()).toBe(version(word));
      await documents.travel('undo');
    }
  });

  it('stops the save of an edited file until the user has chosen', async () => {
    const { documents, root, onDisk, type, changeOnDisk } = await start();
    type('title: Mine');
    writeFiles(root, { [SPEC]: 'title: Theirs' });
    await expect(documents.save(() => true)).rejects.toThrow('changed on disk');
    documents.resolve(SPEC, documents.get(SPEC).conflict, () => 'mine');
    await changeOnDisk('title: Theirs again');
    await expect(documents.save(() => true)).rejects.toThrow('changed on disk');
    expect(onDisk()).toBe('title: Theirs again');
    documents.resolve(SPEC, documents.get(SPEC).conflict, () => 'mine');
    await documents.save(() => true);
    expect(onDisk()).toBe('title: Mine');
  });

  it("stops the save of every file that a state's rename changed, and of no other", async () => {
    const CASE = 'workflows/a/tests/a.test.yaml';
    const { documents, workflows, root, onDisk, type } = await start({ [CASE]: 'steps:\n  - reachedState: two\n' });
    await workflows.renameState('a', 'two', 'last');
    await documents.open('notes.md');
    type('Notes', 'notes.md');
    writeFiles(root, { [CASE]: 'title: Theirs' });
    await expect(documents.save(SPEC)).rejects.toThrow(`${CASE} has changed on disk`);
    await expect(documents.save(() => true)).rejects.toThrow('changed on disk');
    expect([onDisk(), documents.files.filter(isDirty).map(({ path }) => path)]).toEqual([TEXT, [SPEC, CASE]]);
    documents.resolve(CASE, documents.get(CASE).conflict, () => 'mine');
    await documents.save(CASE);
    expect(onDisk()).toContain('last:');
  });

  it('can be taken, and the edits brought back', async () => {
    const { documents, text, type, changeOnDisk } = await start();
    type('title: Mine');
    await changeOnDisk('title: Theirs');
    documents.discard(SPEC);
    expect(text()).toBe('title: Theirs');
    await documents.travel('undo');
    expect(text()).toBe('title: Mine');
  });

  it('that deletes the file keeps the edits', async () => {
    const { documents, root, type } = await start();
    type('title: Mine');
    rmSync(join(root, SPEC));
    await documents.refresh();
    expect(documents.get(SPEC)).toMatchObject({ text: 'title: Mine', conflict: { version: null } });
  });
});

describe('a draft', () => {
  async function leaveDraft() {
    const folder = tempWorkspace({ [SPEC]: TEXT });
    (await launch(folder)).type('states: [');
    await expect.poll(async () => (await folder.call('documents.drafts', {})).drafts).toHaveLength(1);
    return folder;
  }

  it('comes back though it is invalid, and is dropped once saved', async () => {
    const folder = await leaveDraft();
    const { documents } = await launch(folder);
    expect(documents.get(SPEC)).toMatchObject({ text: 'states: [', restored: true });
    await documents.save(() => true);
    expect(await folder.call('documents.drafts', {})).toEqual({ drafts: [], unreadable: [] });
  });

  it('is merged with what has changed on disk since', async () => {
    const folder = tempWorkspace({ [SPEC]: TEXT });
    const first = await launch(folder);
    first.type(TEXT.replace('brief', 'kind'));
    await first.documents.flushDrafts();
    writeFiles(folder.root, { [SPEC]: TEXT.replace('Always', 'Often') });
    expect((await launch(folder)).text()).toBe(TEXT.replace('brief', 'kind').replace('Always', 'Often'));
  });

  it('comes back as a conflict when the file has moved on', async () => {
    const folder = await leaveDraft();
    writeFiles(folder.root, { [SPEC]: 'title: Theirs' });
    const { documents } = await launch(folder);
    expect(documents.get(SPEC)).toMatchObject({ text: 'states: [', conflict: { text: 'title: Theirs' } });
  });
});
