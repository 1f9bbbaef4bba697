// These start the built CLI, on a PATH that has neither `signalbox` nor `node`.
import { appendFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, it } from 'vitest';
import { openFolder, tempFolder, tempWorkspace } from '#core/testing/folders.ts';
import { withOwnPrograms } from '#core/verify/execution/programs.ts';
import { sampleWorkspace } from '../samples/samples.ts';
import { FILES, sign, verify } from './testing/declared.ts';

const bare = () => ({ env: { PATH: tempFolder() } });
const verdictsOf = ({ requests }) =>
  Object.fromEntries(
    requests.map(({ evalId, status, result }) => [
      evalId,
      status === 'RED' ? `RED ${result.stdout}${result.stderr}` : status,
    ]),
  );

it("puts its programs after the user's own", () => {
  const home = tempFolder();
  expect(withOwnPrograms({ PATH: 'mine', SIGNALBOX_HOME: home }).PATH).toBe(`mine${delimiter}${join(home, 'bin')}`);
});

it('satisfies a declared workflow, and lets all three of its results lapse with each kind of file', async () => {
  const opened = tempWorkspace(FILES, bare());
  const { root, call, workspace } = opened;
  await call('authoring.declare', { workflow: 'main' });
  expect((await verify(opened, 'main')).status).toBe('SIGNOFFS_PENDING');
  await sign(workspace);
  await sign(workspace);

  async function statesAfterChanging(file) {
    const before = readFileSync(join(root, file));
    appendFileSync(join(root, file), '\n');
    const { evals } = await call('artifacts.status', {});
    writeFileSync(join(root, file), before);
    return evals.filter(({ target }) => target === 'main').map(({ action }) => action === 'reuse');
  }
  const unrelated = ['skills/unused/SKILL.md', 'workflows/other/workflow.yaml'];
  for (const file of Object.keys(FILES))
    expect(await statesAfterChanging(file), file).toEqual(Array(3).fill(unrelated.includes(file)));
  expect(await verify(opened, 'main')).toMatchObject({ status: 'GREEN', executionsStarted: 0 });

  writeFileSync(join(root, 'workflows/main/hooks/check.js'), 'export default () => veto("No.");');
  expect(verdictsOf(await verify(opened, 'main'))['main/cases']).toMatch(/^RED 0 passed, 1 failed/);
  rmSync(join(root, 'workflows/main/tests'), { recursive: true });
  expect(verdictsOf(await verify(opened, 'main'))['main/cases']).toMatch(/^RED no cases/);
});

it('verifies the sample workspace where the app keeps it, inside the state directory', async () => {
  const { core, call } = openFolder(tempFolder(), bare());
  core.open(sampleWorkspace(core).folder);
  expect(verdictsOf(await verify({ call }, 'fix-delivery-fee'))).toEqual({
    'fix-delivery-fee/cases': 'GREEN',
    'fix-delivery-fee/sign-off': 'DEFERRED',
    'fix-delivery-fee/validate': 'GREEN',
  });
  expect(verdictsOf(await verify({ call }, 'shop'))['shop/tests']).toMatch(/^RED ok[^]*FAIL {2}part of a kilogram/);
});
