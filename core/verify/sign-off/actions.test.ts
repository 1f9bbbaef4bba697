import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { openFolder, tempFolder, tempWorkspace, writeFiles } from '#core/testing/folders.ts';
import { node } from '../review/testing/review.ts';
import { textOf } from '../review/tools/output.ts';
import { artf, human, runtime } from '../testing/declare.ts';
import { pastSignOffs } from './actions.ts';

const fail_schema = { required: ['reason'], properties: { reason: { type: 'string', minLength: 1 } } };
const declare = (human_tools = {}, evaluation = {}) =>
  artf('doc', { ok: human({ fail_schema, ...evaluation }) }, { views: { human_tools } });

/** A workspace in which `doc/ok` waits for a person. */
async function waiting({ tools, files, env } = {}) {
  const all = { 'doc/index.artf': declare(tools), 'doc/a.md': '# A\none\n# B\n', ...files };
  const opened = tempWorkspace(all, { env: { USER: 'editor', ...env } });
  const ask = async () => {
    const { id } = await opened.call('runs.start', {});
    await expect.poll(() => opened.call('reviews.waiting', { runId: id })).toHaveLength(1);
    return { runId: id, requestId: `${id}-1` };
  };
  const asked = await ask();
  const act = (method, input) => opened.call(`reviews.${method}`, { requestId: asked.requestId, ...input });
  return { ...opened, ...asked, ask, act };
}

it('lets only the claimant, by default the system’s user, run tools, submit or unclaim', async () => {
  const { act } = await waiting();
  const actions = [
    ['runTool', { tool: 'any' }],
    ['submit', { verdict: 'GREEN' }],
    ['unclaim', {}],
  ];
  for (const [method, input] of actions) await expect(act(method, input)).rejects.toMatchObject({ code: 'unclaimed' });
  await act('claim');
  expect((await act('claim')).claim.reviewer).toBe('editor');
  for (const [method, input] of [...actions, ['claim', {}], ['submit', { verdict: 'GREEN', claim: true }]]) {
    await expect(act(method, { ...input, reviewer: 'other' })).rejects.toThrow('claimed by editor');
  }
  expect((await act('unclaim')).claim).toBeNull();
  for (const reviewer of ['', ' ', 'a\nb', 'x'.repeat(201)])
    await expect(act('claim', { reviewer })).rejects.toThrow('1 to 200');
});

it.each([
  ['RED', {}, '/reason: is required'],
  ['GREEN', { reason: 'x' }, '/reason: is not a declared field'],
  ['GREEN', { verdict: 'RED' }, '/verdict: is not a declared field'],
  ['RED', { reason: '語'.repeat(90_000) }, '256000 bytes'],
])('leaves the request open and unclaimed after invalid %s fields', async (verdict, fields, problem) => {
  const { act, call } = await waiting();
  await expect(act('submit', { verdict, fields, claim: true })).rejects.toThrow(problem);
  expect(await call('reviews.waiting', {})).toMatchObject([{ claim: null }]);
});

it('continues the Run after a submission, and keeps who decided what', async () => {
  const files = { 'site/index.artf': artf('site', { build: runtime('', { needs: ['doc'] }) }) };
  const { act, call, workspace, runId, requestId } = await waiting({ files });
  await act('submit', { verdict: 'GREEN', claim: true });
  expect((await call('runs.wait', { id: runId })).status).toBe('GREEN');
  expect(pastSignOffs(workspace, {})).toMatchObject([
    { requestId, evalId: 'doc/ok', title: 'It is approved', reviewer: 'editor', verdict: 'GREEN', fields: {} },
  ]);
});

it('accepts one of two submissions at once, from two cores and through a follower, and tells the loser who won', async () => {
  const { act, ask, workspace, root, core } = await waiting();
  const follower = await ask();
  const second = openFolder(root, { env: core.env });
  const outcomes = await Promise.allSettled([
    act('submit', { verdict: 'GREEN', claim: true }),
    second.call('reviews.submit', {
      requestId: follower.requestId,
      verdict: 'RED',
      fields: { reason: 'no' },
      claim: true,
    }),
  ]);
  const [past, ...more] = pastSignOffs(workspace, {});
  expect(more).toEqual([]);
  expect(outcomes.flatMap(({ reason }) => reason ?? [])).toMatchObject([
    {
      code: 'already-answered',
      message: expect.stringContaining(`editor already answered doc/ok with ${past.verdict}`),
    },
  ]);
  await expect(act('claim', { reviewer: 'late' })).rejects.toThrow('editor already answered');
});

describe('once the project has changed', () => {
  it('refuses actions under other declarations, until they are restored', async () => {
    const { act, root } = await waiting();
    writeFiles(root, { 'doc/index.artf': declare({}, { payload: { instruction: 'Something else' } }) });
    expect((await act('briefing')).obstacle.kind).toBe('redeclared');
    await expect(act('submit', { verdict: 'GREEN', claim: true })).rejects.toMatchObject({
      code: 'declarations-changed',
    });
    writeFiles(root, { 'doc/index.artf': 'name =' });
    expect((await act('briefing')).obstacle.kind).toBe('unreadable');
    writeFiles(root, { 'doc/index.artf': declare() });
    expect((await act('submit', { verdict: 'GREEN' })).status).toBe('GREEN');
  });

  it.each([['submit'], ['runTool']])('settles as INPUT_CHANGED on %s, but not on a look', async (method) => {
    const { act, root, call, workspace, requestId } = await waiting();
    writeFiles(root, { 'doc/a.md': 'other' });
    expect(await act('briefing')).toMatchObject({ open: true, obstacle: { kind: 'outdated' } });
    await expect(act(method, { verdict: 'GREEN', tool: 'any', claim: true })).rejects.toMatchObject({
      code: 'input-changed',
    });
    expect(await call('runs.request', { id: requestId })).toMatchObject({ errorCode: 'INPUT_CHANGED', result: null });
    expect(pastSignOffs(workspace, {})).toEqual([]);
  });

  it('can be asked again, with the draft kept; a current one cannot', async () => {
    const { act, root, call } = await waiting();
    await expect(act('askAgain')).rejects.toMatchObject({ code: 'not-outdated' });
    const draft = { verdict: 'RED', fields: { RED: { reason: 'Too short' } } };
    await call('reviews.keepDraft', { evalId: 'doc/ok', draft });
    writeFiles(root, { 'doc/a.md': 'other' });
    const { runId } = await act('askAgain');
    await expect.poll(() => call('reviews.waiting', {})).toMatchObject([{ runId }]);
    expect((await call('reviews.briefing', { requestId: `${runId}-1` })).draft).toEqual(draft);
  });

  it('shows the last answer and the files that changed since, and no spent draft', async () => {
    const { act, ask, root, call } = await waiting({ files: { 'doc/same.md': '' } });
    await call('reviews.keepDraft', { evalId: 'doc/ok', draft: { verdict: 'RED', fields: {} } });
    await act('submit', { verdict: 'RED', fields: { reason: 'Too short' }, claim: true });
    writeFiles(root, { 'doc/a.md': 'longer', 'doc/z.md': '' });
    const { previous, covered, draft } = await call('reviews.briefing', await ask());
    expect([previous.fields, draft]).toEqual([{ reason: 'Too short' }, undefined]);
    expect(covered[0].files).toEqual([
      { path: 'a.md', change: 'changed' },
      { path: 'z.md', change: 'added' },
      { path: 'same.md' },
    ]);
  });
});

describe('a Human tool', () => {
  const command = (kind, ...line) => ({ description: 'A tool', kind, ...node(...line) });
  const run = async (tool, options) => {
    const opened = await waiting({ tools: { t: tool }, ...options });
    return { ...opened, output: await opened.act('runTool', { tool: 't_doc', claim: true }) };
  };

  it('gets resolved paths and the whole environment, and shows both streams', async () => {
    const script = 'console.log(process.argv[1], process.env.ARTIFACTIZE_MINE); console.error("careful")';
    const { root, output } = await run(command('output', script, '--in={artifactPath}/a.md'), {
      env: { ARTIFACTIZE_MINE: 'kept' },
    });
    expect(output.content.map(({ text }) => text)).toEqual([`--in=${join(root, 'doc/a.md')} kept\n`, 'careful\n']);
  });

  it('fails on a nonzero exit, and keeps 64 KiB of a stream', async () => {
    const { output } = await run(command('output', 'console.log("x".repeat(70000)); process.exitCode = 3'));
    expect(output.isError).toBe(true);
    expect(textOf(output)).toMatch(/^x{65000,65536}\n\[output truncated\]\nThe command exited with code 3.$/);
  });

  it('that launches returns at once, and leaves its program running', async () => {
    const script = `const fs = require('fs'); const wait = setInterval(() => { if (fs.existsSync('../go')) { fs.writeFileSync('../done', ''); clearInterval(wait) } }, 10)`;
    const { root } = await run(
      { ...command('launch', 'require("../wait.js")'), timeout_ms: 1 },
      { files: { 'wait.js': script } },
    );
    writeFiles(root, { go: '' });
    await expect.poll(() => existsSync(join(root, 'done'))).toBe(true);
  });

  it.each([
    [{ builtin: 'read', args: ['{artifactPath}/a.md'] }, '# A\none\n# B\n'],
    [{ builtin: 'section', args: ['a.md', 'A'] }, '# A\none\n'],
    [{ builtin: 'list', args: ['{doc}'] }, '"name":"a.md"'],
    [{ builtin: 'graph', args: [] }, 'eval doc/ok (human)'],
    [{ builtin: 'read', args: ['{far}/b.md'] }, "outside this eval's scope"],
  ])('can be the built-in %j', async (tool, text) => {
    const { output } = await run(tool, {
      files: { 'far/index.artf': artf('far', {}, { basis: true }), 'far/b.md': '' },
    });
    expect(textOf(output)).toContain(text);
  });

  it.skipIf(process.platform === 'win32')('hands `open` one absolute path', async () => {
    const script = '#!/bin/sh\necho "$# $1" > "$(dirname "$0")/opened"';
    const bin = tempFolder({ 'xdg-open': script, open: script });
    for (const name of ['xdg-open', 'open']) chmodSync(join(bin, name), 0o755);
    const { root, output } = await run(
      { builtin: 'open', args: ['a.md'] },
      { env: { PATH: bin + delimiter + process.env.PATH } },
    );
    expect(output.isError).toBeUndefined();
    expect(readFileSync(join(bin, 'opened'), 'utf8')).toBe(`1 ${join(root, 'doc/a.md')}\n`);
  });

  it('does not run in a folder that is not trusted', async () => {
    const { root, core, requestId } = await waiting({ tools: { t: command('output', '') } });
    const { call } = openFolder(root, { env: core.env, host: { trusts: () => false } });
    await expect(call('reviews.runTool', { requestId, tool: 't_doc', claim: true })).rejects.toMatchObject({
      code: 'untrusted',
    });
    await expect(call('reviews.checkTools', { tool: 't_doc', execute: true })).rejects.toMatchObject({
      code: 'untrusted',
    });
  });
});
