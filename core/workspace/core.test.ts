import { expect, it } from 'vitest';
import { tempFolder } from '#core/testing/folders.ts';
import { Core } from './core.ts';

it('tells of each workspace that it closes, and of nothing after that', async () => {
  const core = new Core({ kind: 'cli', trusts: () => true }, { SIGNALBOX_HOME: tempFolder() });
  const workspace = core.open(tempFolder());
  const topics = [];
  core.events.subscribe(({ topic }) => topics.push(topic));
  await core.close();
  workspace.changed('mcp');
  expect(topics).toEqual(['workspaces']);
});
