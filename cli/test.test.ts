import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { startMockModel } from '#core/adapters/models/testing/mock-model.ts';
import { workflowFiles } from '#core/engine/testing/scenario.ts';
import { caseText, ONE_STATE, TESTS } from '#core/features/cases/testing/suites.ts';
import { copySamples } from '#core/features/samples/samples.ts';
import { tempFolder } from '../core/testing/folders.ts';
import { signalbox } from './testing/signalbox.ts';

const SEND = { send: 'Go.' };
const FILES = {
  ...workflowFiles({ main: ONE_STATE }),
  [`${TESTS}/good.test.yaml`]: caseText([SEND, { succeeded: true }]),
  [`${TESTS}/bad.test.yaml`]: caseText([SEND, { reply: { includes: '<a> & "b"' } }]),
  [`${TESTS}/later.test.yaml`]: caseText([], { skip: 'Not \u001B[31myet.' }),
};

it('validates and replays every sample, with no model', async () => {
  const root = tempFolder();
  copySamples(root);
  const validation = await signalbox(['validate', '--all'], { root });
  expect(validation).toMatchObject({ exitCode: 0, stderr: '' });
  const { stdout, stderr, exitCode } = await signalbox(['test', '--all', '--replay', '--json'], { root });
  expect(exitCode, stderr).toBe(0);
  const suites = JSON.parse(stdout);
  expect(suites[0].workflow).toBe('approve-invoice');
  for (const { results } of suites)
    expect(new Set(results.map(({ verdict }) => verdict.status))).toEqual(new Set(['passed']));
});

it('records, reports each verdict, writes JUnit, and replays', async () => {
  const model = await startMockModel(() => 'Hello.');
  onTestFinished(() => model.close());
  const root = tempFolder(FILES);
  const run = await signalbox(['test', '--record', '--junit', 'out/report.xml'], { root, env: model.env });
  expect(run).toMatchObject({ exitCode: 1, stdout: '1 passed, 1 failed, 1 skipped' });
  expect(run.stderr).toMatch(/✖ bad — A case\n {4}reply.includes: .*✔ good.*○ later/s);
  const report = readFileSync(join(root, 'out/report.xml'), 'utf8');
  expect(report).toContain('<testsuite name="main" tests="3" failures="1" errors="0" skipped="1"');
  expect(report).toContain('&#60;a&#62; &#38; ');
  expect(report).toContain('<skipped message="Not [31myet."/>');

  const replay = await signalbox(['test', 'good', '--replay', '--json'], { root });
  expect(JSON.parse(replay.stdout)).toMatchObject({
    workflow: 'main',
    exitCode: 0,
    discovered: 3,
    results: [{ id: 'good' }],
  });
});

it.each([
  [['main', 'none'], 1, "no cases matched 'none' (3 discovered)"],
  [['off'], 0, 'suite skipped — disabled'],
  [['--all', 'later'], 1, '0 passed, 1 failed, 1 skipped'],
  [['mian'], 1, ''],
  [[], 2, ''],
  [['main', '--record', '--replay'], 2, ''],
])('test %j exits with %i', async (words, exitCode, stdout) => {
  const others = { ...workflowFiles({ off: { ...ONE_STATE, disabled: true } }), 'workflows/broken/workflow.yaml': '[' };
  expect(await signalbox(['test', ...words], { root: tempFolder({ ...FILES, ...others }) })).toMatchObject({
    exitCode,
    stdout,
  });
});

it('compares models, and fails against a baseline only for a regression', async () => {
  const model = await startMockModel((request) => (request.model === 'good' ? 'Hello.' : 'No.'));
  onTestFinished(() => model.close());
  const root = tempFolder({
    ...FILES,
    [`${TESTS}/good.test.yaml`]: caseText([SEND, { reply: { includes: 'Hello' } }]),
  });
  const test = (...words) =>
    signalbox(['test', '--repeat', '3', '--parallel', '4', ...words], { root, env: model.env });
  const both = await test('--model', 'good', '--model', 'bad', '--json');
  expect(both.exitCode).toBe(1);
  expect(both.stderr).toMatch(/✔ good \[good\] #3.*good +3\/6 \(50%\)/s);
  expect(both.stderr).toContain('good: 3/3 → 0/3');
  const baseline = join(root, 'baseline.json');
  writeFileSync(baseline, both.stdout);
  expect(await test('--model', 'good', '--baseline', baseline)).toMatchObject({ exitCode: 0 });
  const { experiment } = JSON.parse(both.stdout).results[0];
  const worse = await test('--model', 'bad', '--baseline', `${experiment}`);
  expect(worse).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('less often, beyond noise') });
  expect(await test('--baseline', 'missing.json')).toMatchObject({ exitCode: 2 });
});
