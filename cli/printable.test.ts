import { expect, it } from 'vitest';
import { START, workflowFiles } from '#core/engine/testing/scenario.ts';
import { tempFolder } from '#core/testing/folders.ts';
import { artf, runtime } from '#core/verify/testing/declare.ts';
import { printableResult } from './printable.ts';
import { signalbox } from './testing/signalbox.ts';

const HOSTILE = 'A\x1b]0;title\x07\x9b2JZ';

it('keeps only line ends, tabs and the colours of states', () => {
  expect(printableResult('\x1b[32mGREEN\x1b[39m\t\x1b[8mhid\rden\r\n')).toBe('\x1b[32mGREEN\x1b[39m\t[8mhidden\r\n');
});

it('lets no terminal escape through a result, a problem or an error', async () => {
  const code = { ...START, type: 'code', script: 'scripts/a.js' };
  const root = tempFolder({
    ...workflowFiles({ bad: { [HOSTILE]: 1 }, main: { runtime: { version: '3' }, states: { code } } }),
    'notes/index.artf': artf('notes', { red: { ...runtime('process.exit(1)'), title: HOSTILE } }),
    'workflows/main/scripts/a.js': 'export default () => {}',
  });
  await signalbox(['run', 'main', 'Go.', '--session', 's', '--variables', JSON.stringify({ title: HOSTILE })], {
    root,
  });
  for (const command of ['sessions s', 'validate bad', 'run bad Go.', 'verify --all']) {
    const { all } = await signalbox(command.split(' '), { root, all: true });
    expect(all).toContain('2JZ');
    expect(all).not.toMatch(/[^\P{Cc}\r\n]/u);
  }
});
