import fc from 'fast-check';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { writeFiles } from '#core/testing/folders.ts';
import { agent, artf } from '#core/verify/testing/declare.ts';
import { advance, calls, edges, evaluate, scenario, set, START, systemOf, together } from '../testing/scenario.ts';

const CHAT = { states: { work: { ...START, budget: { maxTurns: 1000 } } } };
const CLAUDE = { ARCHMAX_MODEL: 'anthropic/claude-opus-5.5' };
const long = (word, count) => evaluate(`"${word} ".repeat(${count})`);
const full = { ...calls('ls'), usage: { inputTokens: 171_000, outputTokens: 1 } };
const textOf = (request) => JSON.stringify(request.messages);
const isSummary = (request) => systemOf(request).startsWith('Summarise');

function passTime() {
  vi.useFakeTimers({ toFake: ['Date'], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  return (minutes) => vi.setSystemTime(Date.now() + minutes * 60_000);
}

describe('in one state', () => {
  it('each request extends the last, whatever happens to the clock, the variables and the parks', async () => {
    const pass = passTime();
    const guarded = { tools: { allow: [{ tool: 'write_file', paths: ['out/${{plot}}.md'] }] } };
    const step = fc.constantFrom('set', 'late', 'look', 'wait', 'answer');
    await fc.assert(
      fc.asyncProperty(fc.array(step, { minLength: 6, maxLength: 10 }), async (steps) => {
        const left = [...steps];
        const replies = {
          set: () => set({ plot: `p${left.length}`, [`v${left.length}`]: 1 }),
          late: () => (pass(11), calls('ls')),
          look: () => calls('ls'),
          wait: () => calls('archmax_wait', { reason: 'the post' }),
        };
        const script = ({ messages }) =>
          messages.at(-1).content.includes('This run is parked') ? 'Waiting.' : (replies[left.shift()]?.() ?? 'Done.');
        const s = await scenario({ states: { work: { ...START, ...guarded } } }, script);
        for (let { status } = await s.send({ variables: { first: 1 } }); left.length > 0;) {
          pass(7);
          ({ status } = status === 'awaiting_input' ? await s.deliver('manual') : await s.send());
        }
        const bodies = s.model.requests.map(({ tools, messages }) => JSON.stringify([tools, messages]).slice(0, -2));
        for (const [at, body] of bodies.slice(1).entries()) expect(body.slice(0, bodies[at].length)).toBe(bodies[at]);
      }),
      { seed: 13, numRuns: 8 },
    );
  });

  it('the agent hears of each change in a note, which neither the history nor the next state has', async () => {
    const pass = passTime();
    const work = { ...START, tools: { allow: [{ tool: 'write_file', paths: ['out/${{plot}}.md'] }] } };
    const s = await scenario({ states: { work: { ...work, transitions: edges('done') }, done: null } }, [
      () => (pass(11), set({ plot: 'north' })),
      advance('done'),
      'Done.',
    ]);
    const outcome = await s.send();
    expect(s.model.requests[1].messages.at(-1).content).toMatch(/^\[status\] It is [^]*plot[^]*out\/north\.md/);
    expect(textOf(s.model.requests[2]) + JSON.stringify(outcome.messages)).not.toMatch(/\[status\]|out\/north/);
    expect(systemOf(s.model.requests[2])).toContain('Variables that are set: plot');
  });
});

it('takes a thinking Claude through a title, a state change, a decision and a new turn, with no refusal', async () => {
  const states = {
    draft: { ...START, transitions: edges('review') },
    review: { type: 'human', transitions: edges('done') },
    done: null,
  };
  const replies = [set({ title: 'Note' }), calls('ls'), advance('review'), 'Sent.', calls('ls'), 'Done.', 'Again.'];
  const s = await scenario({ states }, replies, { env: CLAUDE });
  await s.send();
  await s.decide('done');
  expect(await s.send()).toMatchObject({ status: 'completed', reply: 'Again.' });
  const thoughts = s.model.requests.map((request) => textOf(request).split('"signature"').length - 1);
  expect(thoughts).toEqual([0, 1, 2, 0, 0, 1, 2]);
});

describe('old results', () => {
  it('move to files in batches, well before the window is full, and the newest stay', async () => {
    const s = await scenario(CHAT, [...Array.from({ length: 20 }, (_, n) => long(`r${n}x`, 5000)), 'Done.']);
    const { messages } = await s.send();
    const last = s.model.requests.at(-1).messages.filter(({ role }) => role === 'tool');
    expect(s.events('results.cleared')).toHaveLength(1);
    expect(s.file(/conversation_history\/\S+\.txt/.exec(last[0].content)[0])).toContain('r0x '.repeat(5000));
    expect(last.slice(-5).map(({ content }) => content.length > 20_000)).toEqual([true, true, true, true, true]);
    expect(JSON.stringify(messages)).not.toContain('[cleared');
  });

  it('make room in a small window with no summary', async () => {
    const replies = [long('one', 3000), long('two', 3000), long('six', 1500), 'Done.'];
    const s = await scenario(CHAT, replies, { env: { SIGNALBOX_CONTEXT_TOKENS: '10000' } });
    expect((await s.send()).reply).toBe('Done.');
    expect(textOf(s.model.requests.at(-1))).toContain('[cleared');
  });

  it('include a new one when it cannot fit at all', async () => {
    const script = (request) =>
      textOf(request).length > 20_000
        ? { status: 400, message: 'prompt is too long' }
        : textOf(request).includes('[cleared')
          ? 'Done.'
          : long('wide', 9000);
    expect(await (await scenario(CHAT, script)).send()).toMatchObject({ status: 'completed', reply: 'Done.' });
  });
});

describe('a summary', () => {
  const early = { ...calls('ls'), text: 'early '.repeat(500) };

  it.each([
    ['as the history nears the limit', full, []],
    ['when the provider refuses its length', calls('ls'), [{ status: 400, message: 'prompt is too long' }]],
  ])('is made %s, and what it replaces is kept in a file', async (_, last, overflow) => {
    const s = await scenario(CHAT, [early, early, last, ...overflow, 'The gist.', 'Ok.']);
    const outcome = await s.send({ message: 'Never email the customer.' });
    const [summary, ...kept] = s.model.requests.at(-1).messages.slice(1);
    expect(summary).toMatchObject({ role: 'user', content: expect.stringMatching(/The gist\.[^]*Never email/) });
    expect(kept.map(({ role }) => role)).toEqual(['assistant', 'tool']);
    expect(s.file(/conversation_history\/\S+\.md/.exec(summary.content)[0])).toContain('early '.repeat(500));
    expect(outcome.messages).toHaveLength(8);
  });

  it.each([
    ['is asked for again when it was cut off', [{ text: 'Half', truncated: true }, 'The gist.'], 'The gist.'],
    ['gives way to excerpts when it is always cut off', Array(3).fill({ text: 'Half', truncated: true }), 'early'],
    ['gives way to excerpts when it is empty', [' '], 'early'],
    ['is asked for with less when its own request is refused', [{ status: 413 }, 'The gist.'], 'The gist.'],
  ])('%s', async (_, summaries, expected) => {
    const s = await scenario(CHAT, [early, full, ...summaries, 'Ok.']);
    expect((await s.send()).reply).toBe('Ok.');
    expect(s.model.requests.at(-1).messages[1].content).toContain(expected);
    expect(textOf(s.model.requests.at(-1))).not.toContain('Half');
  });

  it('keeps what a person wrote through any number of them, and may come from a cheaper model', async () => {
    const env = { SIGNALBOX_CONTEXT_TOKENS: '6000', SIGNALBOX_SUMMARY_MODEL: 'cheap' };
    const s = await scenario(CHAT, (request) => (isSummary(request) ? 'Talk.' : 'Ok.'), { env });
    for (let turn = 0; turn < 20; turn++) {
      await s.send({ message: turn === 3 ? 'Never email the customer.' : `${turn} `.padEnd(2500, 'pasted ') });
    }
    expect(s.events('history.summarised').length).toBeGreaterThan(3);
    expect(textOf(s.model.requests.at(-1))).toContain('Never email the customer.');
    for (const request of s.model.requests) expect(request.model).toBe(isSummary(request) ? 'cheap' : 'mock');
  });
});

it("stores each of a grader's messages once, and can still show every request that it made", async () => {
  const states = {
    check: { ...START, type: 'grader', budget: { maxTurns: 20 }, transitions: edges('done') },
    done: null,
  };
  const looks = Array.from({ length: 10 }, () => together(calls('ls'), calls('ls')));
  const s = await scenario({ runtime: { engine: 'archmax-harness', version: '3' }, states }, [
    ...looks,
    advance('done'),
    'Ok.',
  ]);
  expect((await s.send()).state).toBe('done');
  expect(s.events('model.asked').flatMap(({ messages }) => messages)).toHaveLength(31);
  const { seq } = s.events('model.replied').findLast(({ purpose }) => purpose === 'grader');
  expect((await s.call('debug.request', { session: 's', seq })).request.messages).toHaveLength(31);
});

it("holds the Agent evals of a verify hook to the session's cap, and counts what they spend", async () => {
  const usage = { inputTokens: 4000, outputTokens: 0 };
  let verdict;
  const script = ({ path, messages }) => {
    if (path.endsWith('/messages')) return verdict ?? { calls: [{ name: 'look' }], usage };
    return messages.at(-1).role === 'user' ? advance('done') : 'Shipped.';
  };
  const profile = { backend: 'anthropic', model: 'claude-haiku-4-5' };
  const files = {
    'signalbox.toml': '[limits]\nsession_usd = 0.01\n',
    'shop/index.artf': artf('shop', { tone: agent({ profile }) }),
  };
  const states = { work: { ...START, after: { verify: 'shop' }, transitions: edges('done') }, done: null };
  const env = { ARCHMAX_PRICE_INPUT: '1', ARCHMAX_PRICE_OUTPUT: '1', ANTHROPIC_API_KEY: 'sk-ant-0123456789abcdef' };
  const s = await scenario({ extensions: { hooks: ['verify'] }, states }, script, { files, env });
  writeFiles(s.root, { '.env': `ARTIFACTIZE_ANTHROPIC_BASE_URL=${s.model.url}` });

  const stopped = await s.send();
  expect(stopped).toMatchObject({ state: 'work', exit: { code: 'spending-cap' } });
  expect(s.events('review.charged')).toHaveLength(3);
  expect(stopped.usage.costUsd).toBeCloseTo(0.012, 3);

  verdict = '{"verdict":"GREEN"}';
  writeFiles(s.root, { 'signalbox.toml': '[limits]\nsession_usd = 1\n' });
  expect(await s.settle('sessions.resume')).toMatchObject({ status: 'completed', state: 'done' });
});
