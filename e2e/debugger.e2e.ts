import { readFileSync } from 'node:fs';
import { expect } from './support/app.ts';
import { advance, calls, partsOf, test } from './support/debugging.ts';
import { expectAccessible, screenshots } from './support/looks.ts';

const TWO_STATES = `title: Notes
states:
  draft:
    instructions: Write the note to out/note.md.
    triggers: { manual: null }
    tools:
      allow:
        - { tool: write_file, paths: ['out/*.md'] }
    transitions:
      - { to: done, description: The note is written. }
  done:
    instructions: Say that it is done.
`;
const write = (file_path, content) => calls('write_file', { file_path, content });

test('with no model, Run plays the sample, shows a refusal with its rule, and offers the decision', async ({
  launch,
}) => {
  const app = await launch({ sample: true, route: '/workflows/approve-invoice' });
  const { page, session, button, details, node, expectStatus } = partsOf(app.page);
  await button('Run').click();
  await expect(page.getByLabel('Message')).toHaveValue(/INV-20417/);
  await expectAccessible(page);
  await page.keyboard.press('Enter');

  await expect(session).toContainText('Scripted recording');
  await expectStatus('Waiting for a decision');
  await expect(node('approval')).toContainText('Waiting');
  await expect(node('write-review')).toContainText('Visited');
  await screenshots(page, 'debugger-decision');
  await expectAccessible(page);

  await button('1 problem').click();
  await expect(details).toContainText('Refused by tool.forbidden-here');
  await expectAccessible(page);
  await button('Show the rule').click();
  await expect(page.locator('.monaco-editor')).toContainText("paths: ['payments/**']");
  await screenshots(page, 'debugger-rule');

  await button('Back to now').click();
  await button('Review and decide…').click();
  await expect(page.getByRole('heading', { name: 'Pay €2,898.00' })).toBeInViewport();
  await expect(button('Approve the payment')).toBeInViewport();
  await screenshots(page, 'debugger-review');
  await page
    .getByRole('dialog')
    .getByRole('button', { name: /Approve the payment/ })
    .click();
  await expectStatus('Completed');
});

test('the start form checks the signature, attaches a file, and remembers both after a restart', async ({ debug }) => {
  const yaml = `runtime: { engine: archmax-harness, version: '3' }
states:
  read:
    triggers:
      manual:
        requires: [{ name: seats, type: integer, minimum: 1 }, { name: plan, type: file }]
`;
  const { app, page, model, dialog, button, run, tab, details, expectStatus } = await debug(yaml, () => 'Read.');
  await run(async () => {
    await button('Start').click();
    await expect(dialog.getByText('This is required.')).toHaveCount(2);
    await dialog.getByLabel('seats').fill('4');
    await dialog
      .locator('input[type=file]')
      .setInputFiles({ name: 'plan ж.txt', mimeType: 'text/plain', buffer: Buffer.from('Row A') });
    await dialog.getByLabel('Message').fill('Seat us.');
    await screenshots(page, 'debugger-start');
  });
  await expectStatus('Completed');

  await app.reopen('/workflows/main');
  await run(() => expect(dialog.getByLabel('seats')).toHaveValue('4'));
  await expectStatus('Completed');
  await tab('Files');
  await button('scratchpad/attachments/plan ж.txt').click();
  await expect(dialog).toContainText('Row A');
  await page.keyboard.press('Escape');

  await tab('Now');
  await details.getByLabel('Message to the session').fill('And by the window?');
  await page.keyboard.press('Enter');
  await expect.poll(() => model.requests.at(-1).messages.at(-1).content).toBe('And by the window?');
});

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
  expect(JSON.stringify(model.requests.at(-1).messages.at(-1))).toContain('blue');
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
  await expect(step('Trying again in 20')).toContainText('Too busy');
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

test('a refusal proposes its grant as a diff, and a fork retries the call without asking the model again', async ({
  debug,
}) => {
  const replies = [write('out/note.txt', 'Hello'), 'I may not.', advance('done'), 'Done.'];
  const { app, page, model, dialog, button, run, select, step, expectStatus } = await debug(TWO_STATES, replies);
  await run();
  await expectStatus('Stopped short');
  await button('2 problems').click();
  await button('Allow this…').click();
  await expect(dialog.locator('[data-change=added]')).toContainText('out/note.txt');
  await screenshots(page, 'debugger-grant');
  await button('Save, and retry in a fork').click();
  await expectStatus('Completed');
  expect(app.read('workflows/main/workflow.yaml')).toContain('out/note.txt');
  expect(model.requests).toHaveLength(4);
  expect(model.requests[2].messages.at(-1).content).toContain('Successfully wrote');

  await select('Forked here');
  await page.getByRole('link', { name: 'Compare the two' }).click();
  await expect(page.getByRole('img', { name: 'Different' }).first()).toBeVisible();
  await screenshots(page, 'sessions-compare');
  await expectAccessible(page);

  await button('Close the comparison').click();
  await step('I may not.').click();
  await button('Fork…').click();
  await expect(dialog).toContainText('Mounts are not rewound');
  await dialog.getByRole('radio', { name: 'As it was then' }).click();
  await dialog.getByRole('combobox', { name: 'Model' }).click();
  await page.keyboard.type('larger');
  await page.keyboard.press('Enter');
  await screenshots(page, 'debugger-fork');
  model.push('Nor may I.');
  await button('Fork').click();
  await expect(step('Nor may I.')).toBeVisible();
  expect(model.requests.at(-1).model).toBe('larger');
  expect(JSON.stringify(model.requests.at(-1).messages[0])).not.toContain('out/note.txt');
});

test('breakpoints stop on a tool, a refusal and a state, where the call and the variables can be edited', async ({
  debug,
}) => {
  const { app, page, model, button, dialog, run, choose, tab, details, expectStatus } = await debug(TWO_STATES, [
    write('out/note.md', 'Hello'),
    advance('done'),
    'Done.',
  ]);
  await run(async () => {
    await button('Breakpoints', dialog).click();
    await choose('Pause before a tool', 'write_file');
    await choose('Pause on entering a state', 'done');
    await dialog.getByLabel('Pause when a call is refused').click();
  });
  await expect(details).toContainText('Paused before write_file');
  await screenshots(page, 'debugger-paused');
  await expectAccessible(page);
  await details.getByLabel('Arguments').fill('{"file_path": "elsewhere.md", "content": "Hello"}');
  await page.keyboard.press('F5');
  await expect(details).toContainText('Paused on a refusal of write_file');
  await details.getByLabel('Arguments').fill('{"file_path": "out/better.md", "content": "Hello"}');
  await page.keyboard.press('F10');
  await expect(details).toContainText('Paused before the next reply in draft');

  await tab('Variables');
  await button('Add a variable').click();
  await dialog.getByLabel('Name').fill('tone');
  await dialog.getByLabel('Value as JSON').fill('"warm"');
  await button('Set').click();
  await expect(details).toContainText('tone "warm"');
  await button('Continue').click();
  await tab('Now');
  await expect(details).toContainText('Paused on entering done');
  expect(model.requests[1].messages.at(-1).content).toContain("Successfully wrote to 'out/better.md'");
  expect(app.read('workflows/main/workflow.yaml')).toBe(TWO_STATES);

  app.write({ 'workflows/main/workflow.yaml': TWO_STATES.replace('Say that it is done.', 'Say it in French.') });
  await button('Move to the current version').click();
  await expect(page.getByRole('alertdialog')).toContainText('Say it in French.');
  await button('Move the session').click();
  await expect(button('Move to the current version')).toBeHidden();
  await page.keyboard.press('F5');
  await expectStatus('Completed');
  expect(JSON.stringify(model.requests.at(-1))).toContain('Say it in French.');

  model.push(write('out/note.md', 'Hello'), advance('done'), 'Done.');
  expect((await app.cli('run', 'main', 'Go.', '--json')).stdout).toContain('"completed"');
});

test('a workflow of code and people runs with no source of replies, and its result can be saved', async ({
  launch,
}) => {
  const app = await launch({ sample: true, route: '/workflows/clean-csv' });
  const { page, session, dialog, details, button, run, expectStatus } = partsOf(app.page);
  await run(async () => {
    await expect(dialog).not.toContainText('Replies come from');
    await dialog.locator('input[type=file]').setInputFiles(`${app.root}/data/contacts.csv`);
    await expect(dialog.getByRole('textbox', { name: 'table' })).toHaveValue('contacts.csv');
  });
  await expectStatus('Waiting for a decision');
  await expect(session).toContainText('No model');
  await expect(button('Keep every row')).toBeVisible();
  await expect(page.getByRole('button', { name: 'Ask the agent' })).toHaveCount(0);

  await button('Keep every row').click();
  await expectStatus('Completed');
  const saving = page.waitForEvent('download');
  await button('Save a copy', details.getByRole('listitem').filter({ hasText: 'clean.csv' })).click();
  const [{ sessionId }] = JSON.parse((await app.cli('sessions', '--json')).stdout);
  expect(readFileSync(await (await saving).path(), 'utf8')).toBe(app.read(`sessions/${sessionId}/clean.csv`));
});

test('Pause stops a running session at its next step', async ({ debug }) => {
  const reply = Promise.withResolvers();
  const { model, button, run, details } = await debug(TWO_STATES, [() => reply.promise]);
  await run();
  await expect.poll(() => model.requests.length).toBe(1);
  await button('Pause').click();
  await expect(button('Pausing…')).toBeVisible();
  reply.resolve(advance('done'));
  await expect(details).toContainText('Paused before archmax_advance');
});

test('a person plays the agent, a rubric and a grader', async ({ debug }) => {
  const yaml = `runtime: { engine: archmax-harness, version: '3' }
states:
  draft:
    instructions: Write a **short** note.
    triggers: { manual: null }
    transitions: [{ to: judge, description: The note is written. }]
  judge:
    type: grader
    instructions: Is it short enough?
    transitions: [{ to: done, description: It is short. }]
  done:
`;
  const graded = `states:
  only:
    triggers: { manual: null }
    after: { rubric: { instructions: Is the tone kind? } }
`;
  const { app, page, model, session, dialog, button, run, choose, details, step, expectStatus } = await debug(
    yaml,
    [],
    { files: { 'workflows/graded/workflow.yaml': graded } },
  );
  await run(() => dialog.getByRole('radio', { name: 'You' }).click());
  await expectStatus('Your move');
  await expect(session).toContainText('You play the agent');
  await expect(details).toContainText('Write a short note.');
  await screenshots(page, 'debugger-play');
  await expectAccessible(page);
  await button('Full prompt').click();
  await expect(dialog).toContainText('Current state: draft');
  await page.keyboard.press('Escape');

  await button('Call a tool…').click();
  await choose('Tool', 'write_file');
  await page.getByLabel('file_path').fill('scratchpad/note.md');
  await page.getByLabel('content').fill('Hello');
  await screenshots(page, 'debugger-play-tool');
  await button('Call').click();
  await expect(step('write_file scratchpad/note.md')).toBeVisible();
  await button('Go to judge').click();

  await expect(details).toContainText('You are the grader');
  await button('Go to done').click();
  await details.getByLabel('Say').fill('Finished.');
  await button('Reply and end the turn').click();
  await expectStatus('Completed');

  await app.goto('/workflows/graded');
  await expect(page.getByRole('heading', { name: 'graded' })).toBeVisible();
  await run(() => dialog.getByRole('radio', { name: 'You' }).click());
  await details.getByLabel('Say').fill('Go away.');
  await button('Reply and end the turn').click();
  await expect(details).toContainText('Is the tone kind?');
  await details.getByLabel('Reason').fill('Too curt.');
  await button('Veto').click();
  await expect(step('after hook vetoed')).toContainText('Too curt.');
  expect(model.requests).toEqual([]);
});

test('a fork after an approval asks again before it changes a mount', async ({ debug }) => {
  const yaml = `states:
  review:
    type: human
    triggers: { manual: null }
    instructions: May it be filed?
    transitions: [{ to: file, type: approve, description: File it }]
  file:
    mounts: { allow: [{ mount: outbox, access: read_write }] }
`;
  const files = { 'signalbox.toml': '[mounts.outbox]\npath = "outbox"\nwritable = true\n', 'outbox/.keep': '' };
  const replies = ['Please decide.', write('outbox/a.txt', 'first'), 'Filed.', write('outbox/a.txt', 'second')];
  const { app, page, session, dialog, button, run, select, step, expectStatus } = await debug(yaml, replies, { files });
  await run();
  await expect(step('Please decide.').first()).toBeVisible();
  await session.getByRole('button', { name: /File it/ }).click();
  await expectStatus('Completed');

  await select('calls write_file');
  await button('Fork…').click();
  await expect(dialog).toContainText('This session changed outbox/a.txt');
  await button('Fork').click();
  await expectStatus('Waiting for a decision');
  await screenshots(page, 'debugger-reapproval');
  expect(app.read('outbox/a.txt')).toBe('first');
});
