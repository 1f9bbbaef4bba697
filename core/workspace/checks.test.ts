import { expect, it } from 'vitest';
import { openFolder, tempFolder, writeFiles } from '../testing/folders.ts';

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
