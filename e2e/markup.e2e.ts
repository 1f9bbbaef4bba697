import { stringify } from 'yaml';
import { expect } from './support/app.ts';
import { calls, test } from './support/debugging.ts';

const MARKUP = '<img src=x id=planted onerror=alert(1)> ![a](https://planted.example/a.png) [b](javascript:alert(1))';
const QUOTED = JSON.stringify(MARKUP);

const YAML = stringify(
  {
    title: MARKUP,
    states: {
      draft: { title: MARKUP, triggers: { manual: null }, transitions: [{ to: 'review', description: MARKUP }] },
      review: {
        type: 'human',
        title: MARKUP,
        instructions: MARKUP,
        evidence: ['note.md'],
        transitions: [{ to: 'done', description: MARKUP }],
      },
      done: null,
    },
  },
  { aliasDuplicateObjects: false },
);

const DECLARATION = `name = "notes"
tags = [${QUOTED}]
[evals.prints]
title = ${QUOTED}
profile = { kind = "runtime", command = "node", args = ["fail.js"] }
payload.instruction = ${QUOTED}
`;

test('markup in titles, replies, evidence and logs stays text in every view', async ({ debug }) => {
  const replies = [
    calls('archmax_set_variables', { variables: { title: MARKUP } }, { text: MARKUP }),
    calls('write_file', { file_path: 'note.md', content: MARKUP }),
    calls('archmax_advance', { to: 'review', reason: MARKUP }),
    MARKUP,
  ];
  const files = { 'notes/index.artf': DECLARATION, 'notes/fail.js': `console.log(${QUOTED}); process.exit(1)` };
  const { app, page } = await debug(YAML, replies, { files });
  expect((await app.cli('run', 'main', MARKUP, '--session', 's')).stderr).toContain('waiting for a decision');
  expect((await app.cli('verify', '--all')).exitCode).toBe(1);

  for (const route of ['/workflows/main', '/sessions/s', '/inbox', '/artifacts/notes']) {
    await app.goto(route);
    await expect(page.getByText('<img src=x id=planted').filter({ visible: true }).first(), route).toBeVisible();
    await expect(page.locator('#planted, img[src*=planted], a[href^=javascript]'), route).toHaveCount(0);
    await app.goto('/settings');
    await expect(page.getByText('<img src=x id=planted')).toHaveCount(0);
  }
});
