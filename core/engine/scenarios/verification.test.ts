import { describe, expect, it } from 'vitest';
import { sign } from '#core/features/workflow-artifacts/testing/declared.ts';
import { listSignOffs } from '#core/verify/sign-off/sign-offs.ts';
import { artf, human, runtime } from '#core/verify/testing/declare.ts';
import { monitorSessions } from '../inputs/monitor.ts';
import { advance, calls, edges, scenario, START, together, write } from '../testing/scenario.ts';

const CHECK = `console.log('key: ' + process.env.ARCHMAX_API_KEY); process.exit(require('fs').readFileSync('price.txt', 'utf8') === '10' ? 0 : 1)`;
const MOUNTS = { allow_always: [{ mount: 'shop', access: 'read_write' }] };
const review = { type: 'human', instructions: 'Check.', transitions: edges('done') };
const HOOKED = {
  extensions: { hooks: ['verify'] },
  mounts: MOUNTS,
  states: { work: { ...START, after: { verify: 'shop' }, transitions: edges('done', 'review') }, review, done: null },
};
const fix = write('shop/price.txt', '10');

function project(spec, replies, evals = { price: runtime(CHECK) }, files = {}) {
  return scenario(spec, replies, {
    files: {
      'signalbox.toml': '[mounts.shop]\npath = "shop"\nwritable = true\n',
      'shop/index.artf': artf('shop', evals),
      'shop/price.txt': '1',
      ...files,
    },
  });
}

describe('a verify hook', () => {
  it('keeps the agent in the state, telling it which eval failed and why, until the Artifact is satisfied', async () => {
    const s = await project(HOOKED, [
      advance('review'),
      write('shop/index.artf', ''),
      together(fix, advance('review')),
      'Waiting.',
    ]);
    const { pending } = await s.send();
    expect(s.results()[0]).toMatch(
      /vetoed: shop is not satisfied[^]*shop\/price \(It works\) is RED[^]*key: undefined/,
    );
    expect(s.results()[1]).toContain('protected');
    expect(s.events('hook.finished').map(({ verdict }) => verdict)).toEqual(['veto', 'ok']);
    expect(pending.verificationRuns).toEqual([s.events('hook.finished')[1].runId]);
  });

  it.each([
    ['an eval that reaches no verdict', { price: runtime('setTimeout(() => {}, 9999)', { timeout_ms: 1 }) }, 'shop'],
    ['an unknown Artifact', undefined, 'shoq'],
  ])('is a hook error on %s', async (_, evals, verify) => {
    const s = await project(
      { ...HOOKED, states: { ...HOOKED.states, work: { ...HOOKED.states.work, after: { verify } } } },
      [advance('done'), 'Hm.'],
      evals,
    );
    expect((await s.send()).kind).toBe('rejected');
    expect(s.events('hook.finished')[0].verdict).toBe('error');
  });

  it('parks for a sign-off that lists the changed files, lets no delivery past, and goes on once it is given', async () => {
    const s = await project(HOOKED, [together(fix, advance('done')), 'Shipped.'], {
      price: runtime(CHECK),
      approve: human(),
    });
    expect(await s.send()).toMatchObject({ status: 'awaiting_input', state: 'work', pending: { kind: 'sign-off' } });
    expect(listSignOffs(s.workspace).map(({ notes }) => notes)).toEqual([
      [{ sessionId: 's', changedFiles: ['shop/price.txt'] }],
    ]);
    expect(await s.deliver('approved', { message: 'It is signed.' })).toMatchObject({
      state: 'work',
      pending: { kind: 'sign-off' },
    });
    expect(listSignOffs(s.workspace)).toHaveLength(1);

    monitorSessions(s.workspace);
    await sign(s.workspace, 'GREEN');
    await expect
      .poll(() => s.call('sessions.get', { session: 's' }))
      .toMatchObject({ status: 'completed', workflowState: 'done' });
  });

  it('vetoes when the sign-off is refused', async () => {
    const s = await project(HOOKED, [advance('done'), 'Refused.'], { approve: human() });
    await s.send();
    await sign(s.workspace, 'RED');
    expect((await s.settle('sessions.resume')).state).toBe('work');
    expect(s.results()[0]).toContain('shop/approve (It is approved) is RED');
  });
});

it('gives the artifact tools only where they are granted, and lets a code state gate with one', async () => {
  const gate = `const { satisfied, message } = JSON.parse(await tools.artifacts_verify({ artifact: 'shop' }));
    await tools.archmax_advance({ to: satisfied ? 'done' : 'work', reason: message })`;
  const states = {
    work: { ...START, tools: { allow: ['artifacts_status'] }, transitions: edges('gate') },
    gate: {
      type: 'code',
      script: 'scripts/gate.js',
      tools: { allow: ['artifacts_verify'] },
      transitions: edges('done', 'work'),
    },
    done: null,
  };
  const replies = [
    together(calls('artifacts_verify', { artifact: 'shop' }), advance('gate')),
    calls('artifacts_status'),
    together(fix, advance('gate')),
    'Ok.',
  ];
  const s = await project({ mounts: MOUNTS, states }, replies, undefined, { 'workflows/main/scripts/gate.js': gate });
  expect((await s.send()).auditTrail.map(({ to }) => to)).toEqual(['work', 'gate', 'work', 'gate', 'done']);
  expect(s.results()[0]).toContain('BLOCKED');
  // A RED that was reached without the provider's key counts in its own Run only.
  expect(JSON.parse(s.results()[2])).toMatchObject({
    satisfied: false,
    evals: [{ id: 'shop/price', state: 'STALE', reason: expect.stringContaining('RED for a workflow session') }],
  });
});
