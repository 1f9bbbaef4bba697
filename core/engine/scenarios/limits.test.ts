import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { writeFiles } from '#core/testing/folders.ts';
import { scenario, START } from '../testing/scenario.ts';

const SPEC = { states: { work: START } };

it('refuses a message or variables past their limit, and stores nothing', async () => {
  const { send, call } = await scenario(SPEC);
  const long = 'x'.repeat(10_000_001);
  for (const input of [{ message: long }, { variables: { long } }])
    await expect(send(input)).rejects.toThrow('limit of 10,000,000 characters');
  expect(await call('sessions.list', {})).toEqual([]);
});

it('writes again what a full disk left empty', async () => {
  const { send, root, events } = await scenario(SPEC, () => 'Done.', { files: { 'sessions/.gitignore': '' } });
  await send();
  const snapshot = `sessions/_specs/${events('sources.pinned')[0].specHash}.json`;
  writeFiles(root, { [snapshot]: '' });
  await send({ session: 'next' });
  const read = (path) => readFileSync(join(root, path), 'utf8');
  expect([read('sessions/.gitignore'), JSON.parse(read(snapshot))]).toEqual(['*\n', SPEC]);
});

it('says when a file is in the way of sessions/', async () => {
  const { send } = await scenario(SPEC, [], { files: { sessions: '' } });
  await expect(send()).rejects.toThrow('a file stands where its folder belongs');
});

it('plays no recording from outside tests/', async () => {
  const { send } = await scenario(SPEC, [], { files: { 'workflows/main/a.recording.yaml': 'version: 1\n' } });
  await expect(send({ replies: { kind: 'recording', name: '../a' } })).rejects.toMatchObject({ code: 'no-recording' });
});

it('names a broken .mcp.json, and does not run the agent without the tools that it was granted', async () => {
  const spec = { ...SPEC, tools: { allow_always: ['mail__send'] } };
  const { send, call, model } = await scenario(spec, ['Done.'], { files: { '.mcp.json': '{ "mcpServers": {} ' } });
  const cause = expect.stringContaining('.mcp.json is not valid JSON');
  expect([(await send()).exit, model.requests]).toMatchObject([{ code: 'turn-error', reason: cause }, []]);
  const { diagnostics } = await call('workflows.validate', { workflow: 'main' });
  expect(diagnostics).toContainEqual(expect.objectContaining({ file: '.mcp.json', message: cause }));
});
