import { expect, it } from 'vitest';
import { openFolder, tempFolder, writeFiles } from '#core/testing/folders.ts';
import { findWorkflow } from '#core/workspace/catalog/workflows.ts';

const FILE = 'workflows/big/workflow.yaml';
const workflow = (to) =>
  `instructions: ${'Check the order. '.repeat(3000)}\nstates:\n  first:\n    triggers: { manual: }\n    transitions: [{ to: ${to}, description: Always. }]\n  last:\n`;

it('gives the app, from its worker, what the command line gets for a large workflow', async () => {
  const root = tempFolder({ [FILE]: workflow('last') });
  const [app, cli] = ['serve', 'cli'].map((kind) => openFolder(root, { host: { kind } }));
  const answers = ({ call }) =>
    Promise.all([
      call('workflows.list', {}),
      call('workflows.validate', { workflow: 'big' }),
      call('workflows.validate', { workflow: 'big', text: workflow('nowhere') }),
      call('workflows.validate', { workflow: 'absent' }).catch(({ code }) => code),
    ]);
  const first = await answers(app);
  expect(first).toMatchObject([[{ states: 2, errors: 0 }], { valid: true }, { valid: false }, 'unknown-workflow']);
  expect(first).toEqual(await answers(cli));

  writeFiles(root, { [FILE]: workflow('gone-now') });
  expect(await app.call('workflows.list', {})).toMatchObject([{ errors: 1 }]);
});

it('runs a large workflow that was parsed in the background, on its pinned version once the file has changed', async () => {
  const human = (to) => workflow(to).replace('first:', 'first:\n    type: human');
  const root = tempFolder({ [FILE]: human('last') });
  const { call, workspace } = openFolder(root, { host: { kind: 'serve' } });
  const session = { session: 's', wait: true };
  await call('sessions.send', { ...session, workflow: 'big', replies: { kind: 'person' } });
  expect(findWorkflow(workspace, 'big').locate('states.last')).toMatchObject({ line: 7, column: 3 });

  writeFiles(root, { [FILE]: human('nowhere') });
  const restarted = openFolder(root, { host: { kind: 'serve' } });
  await expect(restarted.call('sessions.send', { workflow: 'big' })).rejects.toThrow(/workflow.yaml:6:\d+.*nowhere/);
  expect((await restarted.call('sessions.decide', { ...session, to: 'last' })).outcome.state).toBe('last');
});
