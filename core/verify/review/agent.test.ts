import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { agent, artf } from '../testing/declare.ts';
import { askFollowUp } from './follow-up.ts';
import { GREEN, jsonTool, KEY, PNG, review } from './testing/review.ts';

const views = {
  agent_tools: { read: { builtin: 'read' }, look: { builtin: 'view_image', description: 'See {artifactName}' } },
};
const project = (evaluation = {}, files = {}) => ({
  'app/index.artf': artf('app', { ok: agent(evaluation) }, { views }),
  'app/a.txt': 'the content',
  ...files,
});
const read = (path = 'a.txt') => ({ calls: [{ name: 'read_app', args: { path } }] });
const sent = (request) => JSON.stringify(request.input);

it('offers the tools in scope and the criteria, but no file content', async () => {
  const other = (name) => artf(name, {}, { basis: true, views });
  const files = project(
    { payload: { instruction: 'Hold {app} to {spec}, not \\{far}.', tone: 'strict' }, profile: { reasoning: 'high' } },
    {
      'spec/index.artf': other('spec'),
      'x/index.artf': other('far'),
    },
  );
  const [request] = (await review(files, [GREEN])).model.requests;
  expect(request.tools.map(({ name }) => name)).toEqual(['read_app', 'look_app', 'read_spec', 'look_spec']);
  expect(request.tools[3].description).toBe('See spec');
  expect(request).toMatchObject({ path: '/v1/responses', model: 'small', stream: true, reasoning: { effort: 'high' } });
  for (const part of [
    'It reads well',
    'app/ok',
    'Hold app to spec, not \\\\{far}.',
    'strict',
    'app (target',
    'spec (input',
  ]) {
    expect(sent(request)).toContain(part);
  }
  expect(sent(request)).not.toContain('the content');
});

it('answers calls, errors included, and gives the result with its usage and origin', async () => {
  const pass_schema = { properties: { summary: { type: 'string' } } };
  const calls = [{ name: 'look_app', args: { path: 'a.png' } }, { name: 'raed_app' }];
  const usage = { inputTokens: 100, outputTokens: 7, cacheReadTokens: 40 };
  const replies = [read(), { calls }, { text: '{"verdict":"GREEN","summary":"Fine"}', usage }];
  const { outcome, model } = await review(project({ pass_schema }, { 'app/a.png': PNG }), replies);
  expect(outcome).toEqual({
    result: { verdict: 'GREEN', summary: 'Fine' },
    usage: { inputTokens: 120, outputTokens: 17, totalTokens: 137, cacheReadTokens: 40 },
    provenance: { backend: 'openai', model: 'small', sessionId: 'agent-run-a-1', toolCalls: 3 },
  });
  for (const part of ['the content', PNG.toString('base64'), 'Did you mean'])
    expect(sent(model.requests[2])).toContain(part);
});

it('reviews through the anthropic backend, repair included', async () => {
  const files = project({ profile: { backend: 'anthropic', reasoning: 'max' } });
  const { outcome, model } = await review(files, [read(), 'Fine', GREEN]);
  expect([outcome.result, model.requests.map(({ path }) => path)]).toEqual([
    { verdict: 'GREEN' },
    Array(3).fill('/v1/messages'),
  ]);
});

it('leaves out usage that the provider did not report', async () => {
  expect((await review(project(), [{ text: GREEN, usage: null }])).outcome.usage).toBeUndefined();
});

describe('an invalid answer', () => {
  it('gets one repair turn without tools, which names the failing paths', async () => {
    const { outcome, model } = await review(project(), ['{"verdict":"RED","why":"x"}', '{"verdict":"RED"}']);
    expect(outcome.result).toEqual({ verdict: 'RED' });
    expect(model.requests[1].tools ?? []).toEqual([]);
    expect(sent(model.requests[1])).toContain('/why: is not a declared field');
  });

  it.each([['Still no'], [read()]])('is an error when the repair is %j', async (repair) => {
    const { outcome, model } = await review(project(), ['Looks good', repair, GREEN]);
    expect([outcome.errorCode, outcome.usage.totalTokens, model.requests.length]).toEqual(['INVALID_RESULT', 30, 2]);
  });
});

it.each([
  [
    'more calls than max_tool_calls, unknown ones too',
    { max_tool_calls: 1 },
    [{ calls: [{ name: 'no' }] }, read()],
    'PROVIDER_BUDGET_EXCEEDED',
  ],
  ['exactly max_tool_calls and max_tokens', { max_tool_calls: 1, max_tokens: 30 }, [read(), GREEN], undefined],
  ['more than max_tokens, even in the last answer', { max_tokens: 29 }, [read(), GREEN], 'PROVIDER_BUDGET_EXCEEDED'],
  ['no answer by timeout_ms', { timeout_ms: 100 }, [{ hang: true }], 'TIMEOUT'],
  ['another model', {}, [{ text: GREEN, model: 'small-2' }], 'PROVIDER_ERROR'],
  ['a truncated answer', {}, [{ text: GREEN, truncated: true }], 'PROVIDER_ERROR'],
  ['a malformed call', {}, [{ calls: [{ name: 'read_app', args: '{"pa' }] }], 'PROVIDER_ERROR'],
  ['a refused request', {}, [{ status: 400 }], 'PROVIDER_ERROR'],
  ['a refused key', {}, [{ status: 401 }], 'AUTHENTICATION'],
  ['a backend that is not set up', { backend: 'elsewhere' }, [], 'AUTHENTICATION'],
  ['a billing limit', {}, [{ status: 402 }], 'QUOTA'],
  ['a lasting rate limit', {}, () => ({ status: 429 }), 'RATE_LIMIT'],
  ['a lasting outage', {}, () => ({ status: 503 }), 'TRANSIENT'],
  ['a dated id of its model', {}, [(request) => ({ text: GREEN, model: `${request.model}-2026-10-05` })], undefined],
  ['an outage that passes', {}, [{ status: 503 }, GREEN], undefined],
])('with %s, the error code is as specified', async (_, profile, replies, errorCode) => {
  const { outcome } = await review(project({ profile }), replies);
  expect([outcome.errorCode, outcome.result?.verdict]).toEqual([errorCode, errorCode ? undefined : 'GREEN']);
});

it('asks no model when an execution path is missing', async () => {
  const tools = { agent_tools: { t: jsonTool('', { execution_paths: ['bin/gone'] }) } };
  const { outcome, model } = await review({ 'index.artf': artf('app', { ok: agent() }, { views: tools }) }, [GREEN]);
  expect([outcome.errorCode, model.requests]).toEqual(['PREPARATION_FAILED', []]);
});

it('keeps a key that it reads from both the provider and the saved conversation', async () => {
  const { core, model } = await review(project({}, { 'app/.env': `OPENAI_API_KEY=${KEY}` }), [read('.env'), GREEN]);
  const saved = readFileSync(join(core.home, 'agent-sessions/agent-run-a-1.jsonl'), 'utf8');
  for (const text of [saved, sent(model.requests[1])]) {
    expect(text).toContain('OPENAI_API_KEY=[redacted]');
    expect(text).not.toContain(KEY);
  }
});

describe('a follow-up question', () => {
  it('is answered in plain text with fresh budgets, after the saved outcome', async () => {
    const files = project({ profile: { max_tool_calls: 1 } });
    const { workspace, conversation, model } = await review(files, [read(), GREEN, read(), 'Because of line 1.']);
    const reply = await askFollowUp(workspace, await conversation(), 'Why?');
    expect(reply).toMatchObject({ answer: 'Because of line 1.', usage: { totalTokens: 30 } });
    expect(sent(model.requests[2])).toMatch(/the content.*GREEN.*Why\?/);
    const kinds = (await conversation()).entries.map((entry) => entry.message?.role ?? entry.outcome.result.verdict);
    const exchange = ['user', 'assistant', 'tool', 'assistant'];
    expect(kinds).toEqual([...exchange, 'GREEN', ...exchange]);
  });

  it('can follow a review that was cut short, and leaves no trace when it fails', async () => {
    const files = project({ profile: { max_tokens: 20 } });
    const { workspace, conversation, model } = await review(files, [read(), read(), { status: 400 }]);
    const before = await conversation();
    await expect(askFollowUp(workspace, before, 'Why?')).rejects.toMatchObject({ code: 'provider-error' });
    expect(sent(model.requests[2])).toContain('ended before this call finished');
    expect(await conversation()).toEqual(before);
  });
});
