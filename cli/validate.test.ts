import { expect, it } from 'vitest';
import { specText } from '#core/domain/workflow/testing/specs.ts';
import { tempFolder } from '#core/testing/folders.ts';
import { signalbox } from './testing/signalbox.ts';

const GOOD = { 'workflows/good/workflow.yaml': specText() };
const BOTH = { ...GOOD, 'workflows/bad/workflow.yaml': `titel: Bad\n${specText()}` };
const validate = (files, ...args) => signalbox(['validate', ...args], { root: tempFolder(files) });

it('checks the only workflow', async () => {
  expect(await validate(GOOD)).toMatchObject({ exitCode: 0, stdout: 'valid — 0 error(s), 0 warning(s)', stderr: '' });
});

it('asks which of several is meant', async () => {
  expect(await validate(BOTH)).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('"bad" or "good"') });
});

it('places each problem, and exits with 1 when any workflow is invalid', async () => {
  expect(await validate(BOTH, '--all')).toMatchObject({
    exitCode: 1,
    stdout: 'bad: invalid — 1 error(s), 0 warning(s)\ngood: valid — 0 error(s), 0 warning(s)',
    stderr: 'workflows/bad/workflow.yaml:1:1: error: titel: Unrecognized key: "titel". Did you mean "title"?',
  });
});

it('prints one JSON document', async () => {
  const { stdout, exitCode } = await validate(BOTH, 'bad', '--json');
  expect(JSON.parse(stdout)).toMatchObject({
    workflow: 'bad',
    valid: false,
    diagnostics: [{ severity: 'error', field: 'titel', line: 1 }],
  });
  expect(exitCode).toBe(1);
});
