import { imageOf } from '#core/adapters/documents/testing/samples.ts';
import { expect } from '../support/app.ts';
import { advance, calls, test } from '../support/debugging.ts';
import { expectAccessible, screenshots } from '../support/looks.ts';
import { TWO_STATES, write } from './notes.ts';

test('a reply streams; a session is cancelled, resumed after a crash, answered and sent an event', async ({
  debug,
}) => {
  const wait = calls('archmax_wait', { reason: 'Which colour?' }, { text: 'Tell me the colour.' });
  const replies = [
    { reasoning: 'Let me think.', text: 'So far so good', hang: true },
    { hang: true },
    wait,
    wait,
    'Blue it is.',
  ];
  const { app, page, model, session, dialog, button, run, details, choose, expectStatus } = await debug(
    TWO_STATES,
    replies,
  );
  await run();
  await expect(details).toContainText('Let me think.');
  await expect(details).toContainText('So far');
  await button('Cancel the session').click();
  await expectStatus('Cancelled');
  await expect(details).not.toContainText('So far');

  const message = session.getByLabel('Message to the session');
  await message.fill('Try again.');
  await message.press('Enter');
  await expect.poll(() => model.requests.length).toBe(2);
  await app.kill();
  await app.reopen('/workflows/main');
  await expectStatus('Waiting for input');

  await message.fill('Not sure yet.');
  await message.press('Enter');
  await expect.poll(() => model.requests.length).toBe(4);
  await screenshots(page, 'debugger-waiting');
  await button('Deliver an event').click();
  await choose('Event', 'timer');
  await button('Other variables').click();
  await dialog.getByLabel('Variables as JSON').fill('{"colour": "blue"}');
  await button('Deliver').click();
  await expectStatus('Stopped short');
  await expect(details).toContainText('never moved on from draft');
  expect(JSON.stringify(model.requests.at(-1).messages.slice(-3))).toContain('blue');
});

test('a turn that failed on the model resumes where it was', async ({ debug }) => {
  const { button, run, details, expectStatus } = await debug(TWO_STATES, [advance('done'), { status: 401 }, 'Done.']);
  await run();
  await expectStatus('Failed');
  await button('Resume', details).click();
  await expectStatus('Completed');
});

test('a model call that is tried again says why, and drops the words that had streamed', async ({ debug }) => {
  const busy = { status: 503, message: 'Too busy', headers: { 'retry-after': '20' } };
  const { session, run, step } = await debug(TWO_STATES, [{ text: 'Half a thought', cut: true }, busy]);
  await run();
  await expect(step('Trying again in 1')).toContainText('Too busy');
  await expect(session).not.toContainText('Half');
});

test('the timeline shows hooks, scripts, sub-workflows, costs and the exact request, and scrubs back', async ({
  debug,
}) => {
  const yaml = `states:
  draft:
    instructions: Draft it.
    triggers: { manual: null }
    tools: { allow: [archmax_workflow_helper] }
    after: { script: hooks/check.js }
    transitions: [{ to: done, description: Drafted. }]
  done:
`;
  const files = {
    'workflows/main/hooks/check.js': `export default async ({ tools }) => {
      console.log('saw', await tools.readFile({ file_path: 'scratchpad/a.md' }));
      return ok();
    };`,
    'workflows/helper/workflow.yaml': 'states: { help: { triggers: { manual: null } } }',
  };
  const long = `${'Long. '.repeat(1000)}The end.`;
  const replies = [
    { ...write('scratchpad/a.md', 'first'), reasoning: 'Begin with a file.' },
    calls('archmax_set_variables', { variables: { round: 1, essay: long } }),
    calls('archmax_eval', { code: "await tools.writeFile({ file_path: 'scratchpad/a.md', content: 'second' })" }),
    calls('archmax_workflow_helper'),
    'Helped.',
    advance('done'),
    { text: 'All **done**.', usage: null },
  ];
  const env = { ARCHMAX_PRICE_INPUT: '100', ARCHMAX_PRICE_OUTPUT: '200' };
  const { page, dialog, button, run, details, step, select, tab, node, expectStatus } = await debug(yaml, replies, {
    files,
    env,
  });
  await run(() => dialog.getByLabel('Message').fill('Write it.'));
  await expectStatus('Completed');
  await tab('States');
  await expect(details.getByRole('row', { name: /^draft/ })).toContainText('$0.012');
  await expect(details.getByRole('row', { name: /^done/ })).toContainText('——');
  await expect(details.getByRole('row', { name: /^Total/ })).toContainText('≥ $0.012');
  await screenshots(page, 'debugger-states');

  await select('calls write_file');
  await tab('Step');
  await expect(details).toContainText('Begin with a file.');
  await button('Request and reply').click();
  await expect(dialog).toContainText('Draft it.');
  await screenshots(page, 'debugger-request');
  await expectAccessible(page);
  await page.keyboard.press('Escape');

  await select('write_file scratchpad/a.md');
  await expect(node('done')).not.toContainText('Completed');
  await tab('Variables');
  await expect(details).not.toContainText('round');
  await tab('Files');
  await button('scratchpad/a.md').click();
  await expect(dialog).toContainText('first');
  await page.keyboard.press('Escape');
  await select('hooks/check.js');
  await tab('Variables');
  await details.getByRole('button', { name: /^essay/ }).click();
  await expect(details).toContainText('The end.');
  await tab('Step');
  await expect(details).toContainText('saw second');

  await button('Open in Sessions').click();
  await expect(step('read_file')).toBeVisible();
  await screenshots(page, 'sessions-session');
  await expectAccessible(page);
  await button('Filter the timeline').click();
  await page.getByLabel('Search the steps').fill('sub-workflow');
  await page.keyboard.press('Escape');
  await step('sub-workflow').click();
  await page.getByRole('link', { name: "Open the sub-workflow's session" }).click();
  await expect(step('Helped.')).toBeVisible();
});

test('an image that the model was shown is under its call', async ({ debug }) => {
  const files = { 'signalbox.toml': '[mounts.in]\npath = "in"', 'in/photo.png': imageOf(4000, 1000, 'png') };
  const yaml = 'mounts: { allow_always: [in] }\nstates: { look: { triggers: { manual: null } } }';
  const replies = [calls('read_file', { file_path: 'in/photo.png' }), 'It is red.'];
  const { page, run, select, details, expectStatus } = await debug(yaml, replies, { files });
  await run();
  await expectStatus('Completed');
  await select('photo.png');
  await expect(details.getByRole('img', { name: 'Image 1' })).toHaveJSProperty('naturalWidth', 2000);
  await details.getByRole('img', { name: 'Image 1' }).scrollIntoViewIfNeeded();
  await screenshots(page, 'debugger-image');
});
