import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import { tempWorkspace } from '#core/testing/folders.ts';
import { completeInterruptedSaves } from './intents.ts';

const moduleAt = (path) => JSON.stringify(new URL(path, import.meta.url).href);

/** Renames a workflow in a process that is killed just before its nth rename on disk. */
const CRASHING = `
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
const [root, left] = [process.argv[1], { renames: Number(process.argv[2]) }];
const { renameSync } = fs;
fs.renameSync = (from, to) => {
  if (to.startsWith(root) && left.renames-- === 0) process.kill(process.pid, 'SIGKILL');
  renameSync(from, to);
};
syncBuiltinESMExports();
const { Core } = await import(${moduleAt('../core.ts')});
const { renameWorkflow } = await import(${moduleAt('../../features/authoring/rename.ts')});
await renameWorkflow(new Core({ kind: 'cli', trusts: () => true }).open(root), 'old', 'new');
`;

it.each([0, 2])('completes a change to several files that a crash cut short after %i of them', async (done) => {
  const caller = 'tools: { allow_always: [archmax_workflow_old] }\n';
  const { root, core, workspace } = tempWorkspace({
    'workflows/old/workflow.yaml': '',
    'workflows/a/workflow.yaml': caller,
    'workflows/b/workflow.yaml': caller,
  });
  const read = (slug) => readFileSync(join(root, 'workflows', slug, 'workflow.yaml'), 'utf8');
  await execa(process.execPath, ['--input-type=module', '-e', CRASHING, root, String(done)], {
    env: { SIGNALBOX_HOME: core.home },
    reject: false,
  });
  expect(read('b')).toBe(caller);
  completeInterruptedSaves(workspace);
  expect(readdirSync(join(root, 'workflows'))).toEqual(['a', 'b', 'new']);
  expect([read('a'), read('b')]).toEqual([caller.replace('old', 'new'), caller.replace('old', 'new')]);
  expect(readdirSync(join(core.home, 'saves', workspace.id))).toEqual([]);
});
