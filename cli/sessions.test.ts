import { writeFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { advance, calls, edges, scenario, set, START, together, write } from '#core/engine/testing/scenario.ts';
import { pressCtrlC } from './testing/ctrl-c.ts';
import { signalbox } from './testing/signalbox.ts';

const APPROVAL = {
  states: {
    work: { ...START, transitions: edges('review') },
    review: { type: 'human', instructions: 'Check the plan.', evidence: ['plan.md'], transitions: edges('done') },
    done: null,
  },
};

const AT_LOAD = 'skills-loaded hooks-summary graph-topology interpreter-enabled prompt-shaping';

const eventsIn = ({ stderr }) => stderr.split('\n').flatMap((line) => (line.startsWith('{') ? JSON.parse(line) : []));

async function cli(replies, { spec = APPROVAL, ...options } = {}) {
  const s = await scenario(spec, replies, options);
  return { ...s, run: (args, env = {}) => signalbox(args, { root: s.root, env: { ...s.model.env, ...env } }) };
}

it('runs, asks, decides and delivers, with only the reply on stdout', async () => {
  const wait = { ...calls('archmax_wait', { reason: 'for the bank', until: '2040-01-01' }), text: 'Paying.' };
  const s = await cli(
    [
      together(calls('mail__send'), set({ total: 3 }), advance('review')),
      'With \u001b[2Jyou.',
      'Three.',
      wait,
      'Paid.',
    ],
    { files: { 'a b.csv': '1' } },
  );

  const ran = await s.run(
    ['run', 'Pay', 'it', '--session', 'job 1', '--variables', '{"id":7}', '--file', 'sheet=a b.csv'],
    { ARCHMAX_PRICE_INPUT: '1000', ARCHMAX_PRICE_OUTPUT: '0' },
  );
  expect([ran.exitCode, ran.stdout]).toEqual([0, 'With [2Jyou.']);
  expect(ran.stderr).toMatch(
    /workflow +main[^]*model +mock[^]*● work[^]*mail__send refused by tool.not-allowed[^]*→ review[^]*Check the plan/,
  );
  expect(ran.stderr).toContain("signalbox decide 'job 1' --to done");
  expect(ran.stderr).toContain('tokens     in 20 · out 10 · $0.0200');
  expect(s.model.requests[0].messages[1].content).toBe('Pay it');

  expect((await s.run(['sessions'])).stdout).toMatch(
    /^job 1 +awaiting_decision +open +main\/review +awaiting=review +vars=id,sheet,trigger,total/,
  );
  expect((await s.run(['sessions', 'job 1'])).stdout).toContain('sheet = "scratchpad/attachments/a b.csv" (locked)');
  expect((await s.run(['reply', 'job 1', 'How', 'much?'])).stdout).toBe('Three.');

  const decided = await s.run(['decide', 'job 1', '--to', 'done', '--comment', 'Fine', '--json']);
  expect(JSON.parse(decided.stdout)).toMatchObject({
    sessionId: 'job 1',
    kind: 'parked',
    disposition: 'decide',
    reply: 'Paying.',
  });
  expect(JSON.parse((await s.run(['sessions', '--json'])).stdout)).toMatchObject([
    { status: 'awaiting_input', waitReason: 'for the bank', resumeAt: '2040-01-01T00:00:00.000Z' },
  ]);

  const delivered = await s.run(['deliver', 'job 1', '--trigger', 'bank', '--verbose']);
  expect([delivered.exitCode, delivered.stdout]).toEqual([0, 'Paid.']);
  const events = eventsIn(delivered);
  expect(events.map(({ seq }) => seq)).toEqual(events.map((_, index) => index + 1));
  expect([...new Set(events.map(({ type }) => type))].join(' ')).toBe(
    `${AT_LOAD} delivered variables-set agent-text-delta agent-text model-usage`,
  );
});

it("prints the harness's events under --verbose", async () => {
  const spec = {
    states: { work: { ...START, after: { script: 'hooks/a.js' }, transitions: edges('done') }, done: null },
  };
  const s = await cli([together(calls('nope'), advance('done')), calls('archmax_raise', { code: 'x', reason: 'y' })], {
    spec,
    files: { 'workflows/main/hooks/a.js': 'console.log(1)' },
  });
  const events = eventsIn(await s.run(['run', 'Go', '--verbose']));
  expect(events.map(({ type }) => type).join(' ')).toBe(
    `${AT_LOAD} workflow-reset advance state-enter variables-set model-usage tool-blocked hook-start hook-output hook-verdict hook-passed tool-called tool-result advance state-leave state-enter model-usage tool-called tool-result raised`,
  );
  expect(events[1].hooks).toEqual([{ state: 'work', phase: 'after', label: 'hooks/a.js' }]);
  expect(events[2].states).toMatchObject([
    { state: 'work', to: ['done'] },
    { state: 'done', to: [] },
  ]);
  expect(events[15]).toMatchObject({
    state: 'work',
    tool: 'archmax_advance',
    args: { to: 'done' },
    callId: expect.any(String),
    level: 'info',
  });
});

it('streams text under --verbose, and closes what a broken stream had said as partial', async () => {
  const s = await cli([{ text: 'A first try, about keys', cut: true }, 'The whole answer.']);
  const events = eventsIn(await s.run(['run', 'Go', '--verbose']));
  const [broken, whole] = events.filter(({ type }) => type === 'agent-text');
  const streamed = (from, to) =>
    events
      .slice(from, to)
      .filter(({ type, messageId }) => type === 'agent-text-delta' && messageId === whole.messageId)
      .map(({ text }) => text)
      .join('');
  expect(broken).toMatchObject({ partial: true, text: streamed(0, broken.seq) });
  expect(events[broken.seq]).toMatchObject({ type: 'warning', level: 'warn', scope: 'model' });
  expect([streamed(broken.seq), whole.text]).toEqual(['The whole answer.', 'The whole answer.']);
});

it('has no usage footer for a session whose tokens were not counted', async () => {
  const s = await cli([{ text: 'Ok.', usage: null }]);
  expect((await s.run(['run', 'Go', '--session', 's'])).stderr).toMatch(/completed(?![^]*tokens)/);
  expect((await s.run(['sessions', 's'])).stdout).toMatch(/completed(?![^]*tokens)/);
});

it('says why it waits when the model asks it to try again', async () => {
  const s = await cli([{ status: 429 }, 'Ok.']);
  expect((await s.run(['run', 'Go'])).stderr).toMatch(/↻ trying again in \d+ s: \S/);
});

it('cancels the turn on Ctrl-C', async () => {
  const s = await cli([{ hang: true }]);
  const running = s.run(['run', 'Go', '--session', 's']);
  await expect.poll(() => s.model.requests.length).toBe(1);
  await pressCtrlC(running);
  expect((await running).exitCode).toBe(130);
  expect((await s.call('sessions.get', { session: 's' })).exit.code).toBe('turn-cancelled');
});

describe('bad input gets one clear message', () => {
  const broken = { files: { 'workflows/main/workflow.yaml': 'states:\n  work:\n    transtions: []\n' } };
  const raise = { ...calls('archmax_raise', { code: 'no-data', reason: 'None came.' }), text: 'Sorry.' };

  it.each([
    [['run', 'Go'], 1, /workflow.yaml:3:5: .*Did you mean "transitions"/, [], broken],
    [['run', 'Go', '--root', 'missing'], 1, /There is no folder at .*missing/],
    [['run', 'Go'], 1, /✖ failed.*ARCHMAX_API_KEY[^]*signalbox resume/, [{ status: 401 }]],
    [['run', 'Go'], 1, /✖ failed \(no-data\) None came/, [raise]],
    [
      ['run', 'Go'],
      1,
      /✖ rejected Refusing to start/,
      [],
      { spec: { states: { work: { triggers: { manual: { requires: ['a'] } } } } } },
    ],
    [
      ['run', 'Go'],
      1,
      /^error: Refusing to start: workflow 'main' is disabled.$/,
      [],
      { spec: { ...APPROVAL, disabled: true } },
    ],
    [['run', 'Go', '--trigger', 'mail'], 1, /has no trigger 'mail'/],
    [['decide', 'nobody', '--to', 'done'], 1, /no session "nobody"/],
    [['run', 'Go'], 2, /Name a workflow: "main" or "other"/, [], { workflows: { other: APPROVAL } }],
    [['run', 'main'], 2, /prompt is empty.*\ntry signalbox run --help$/],
    [['run', 'Go', '--variables', '[1]'], 2, /must be a JSON object/],
    [['run', 'Go', '--variables', '{"a":1}', '--file', 'a=x'], 2, /given twice/],
    [['run', 'Go', '--file', 'a=missing.txt'], 2, /cannot be read/],
    [['run', 'Go', '--session', '../x'], 2, /cannot be used/],
    [['decide', 's'], 2, /--to/],
    [['rnu'], 2, /Did you mean run/],
  ])('%j exits with %i', async (args, code, message, replies = [], options = {}) => {
    const { exitCode, stderr } = await (await cli(replies, options)).run(args);
    expect([exitCode, stderr]).toEqual([code, expect.stringMatching(message)]);
    expect(stderr).not.toMatch(/^\s+at /m);
  });

  it('for an endpoint that is down, or none at all', async () => {
    const s = await cli([]);
    await s.model.close();
    expect((await s.run(['run', 'Go'])).stderr).toMatch(/✖ failed.*127\.0\.0\.1/);
    expect((await s.run(['run', 'Go'], { ARCHMAX_API_BASE_URL: '' })).stderr).toContain('No model is set up');
  });
});

it('shows what changed since a decision was asked, and decides only on changes that were accepted', async () => {
  const transitions = ['approve', 'reject'].map((type) => ({ to: 'done', type, description: `Do ${type}` }));
  const spec = { states: { ...APPROVAL.states, review: { ...APPROVAL.states.review, transitions } } };
  const s = await cli([together(write('plan.md', 'Pay\n10\n'), advance('review')), 'Sent.', 'I see.', 'No.'], { spec });
  expect((await s.run(['run', 'Go', '--session', 's'])).stderr).toContain('signalbox decide s --choice reject');
  await s.send({ message: 'Cancel that.' });
  writeFileSync(s.path('plan.md'), 'Pay\n10000\n');
  const reject = (...more) => s.run(['decide', 's', '--choice', 'reject', ...more]);
  const idIn = ({ stderr }) => /--accept-changes (\w+)/.exec(stderr)[1];

  const first = await reject();
  expect(first.exitCode).toBe(1);
  expect(first.stderr).toMatch(/plan.md has changed[^]*-10\n +\+10000\nA message came .*\n +Cancel that\./);
  writeFileSync(s.path('plan.md'), Buffer.from([0xff, 0]));
  const second = await reject('--accept-changes', idIn(first));
  expect([second.exitCode, second.stderr]).toEqual([1, expect.stringContaining('and is now 2 bytes')]);
  expect(await reject('--accept-changes', idIn(second))).toMatchObject({ exitCode: 0, stdout: 'No.' });
  expect(s.events('park.answered')).toMatchObject([{ answer: { choice: 2, evidence: [{ bytes: 2 }] } }]);
});
