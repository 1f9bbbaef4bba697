import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { readBlob, answeredRequests, openRequests } from '#core/adapters/journal/testing/stored.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import { openFolder, writeFiles } from '#core/testing/folders.ts';
import { resumeTime } from '../calls/until.ts';
import {
  advance,
  calls,
  edges,
  scenario,
  START,
  systemOf,
  together,
  trailOf,
  workflowFiles,
  write,
} from '../testing/scenario.ts';

const REVIEW = {
  type: 'human',
  title: 'Review',
  instructions: 'For the reviewer only.',
  approvers: ['Finance'],
  evidence: ['scratchpad/plan.md'],
  transitions: [
    { to: 'done', type: 'approve', description: 'Go ahead.' },
    { to: 'work', type: 'refine', description: 'Send back.' },
  ],
};
const APPROVAL = { states: { work: { ...START, transitions: edges('review') }, review: REVIEW, done: null } };
const TO_REVIEW = [together(write('scratchpad/plan.md', 'Plan A'), advance('review')), 'It is with the reviewer.'];

async function parked(replies = [], options = {}, spec = APPROVAL) {
  const s = await scenario(spec, [...TO_REVIEW, ...replies], options);
  return { ...s, first: await s.send() };
}

describe('a human state', () => {
  it('parks with a record, and a handoff message from one reply-only call', async () => {
    const { first, model, workspace } = await parked();
    expect(first).toMatchObject({
      kind: 'parked',
      status: 'awaiting_decision',
      parkedChannel: 'decision',
      reply: 'It is with the reviewer.',
    });
    expect(first.pending).toMatchObject({
      state: 'review',
      title: 'Review',
      seq: 1,
      evidence: ['scratchpad/plan.md'],
      transitions: REVIEW.transitions,
    });
    expect(systemOf(model.requests[1])).toContain('## This run is parked');
    expect(model.requests[1].tools.length).toBeGreaterThan(0);
    expect(JSON.stringify(model.requests)).not.toContain('For the reviewer only');
    expect(openRequests(workspace).map(({ park }) => park.id)).toEqual([first.pending.id]);
  });

  it('adds what the advance attached to the evidence, once each', async () => {
    const s = await scenario(APPROVAL, [advance('review', { evidence: ['/notes.md', 'scratchpad/plan.md'] }), 'Sent.']);
    expect((await s.send()).pending.evidence).toEqual(['scratchpad/plan.md', 'notes.md']);
  });

  it.each([[{ status: 400 }], [calls('write_file', { file_path: 'x', content: 'x' })]])(
    'stays parked, with a fixed notice, when the handoff gives %j',
    async (reply) => {
      const s = await scenario(APPROVAL, [advance('review'), reply]);
      expect(await s.send()).toMatchObject({ kind: 'parked', reply: 'This is waiting for a decision at "Review".' });
      expect(
        s
          .events('call.finished')
          .slice(1)
          .map(({ refusal }) => refusal.rule),
      ).toEqual(reply.calls ? ['tool.reply-only'] : []);
      expect(s.events('file.changed')).toEqual([]);
    },
  );

  it('needs no handoff when the advance carried a message', async () => {
    const s = await scenario(APPROVAL, [advance('review', { message: 'Over to you.' })]);
    expect((await s.send()).reply).toBe('Over to you.');
    expect(s.model.requests).toHaveLength(1);
  });

  it('answers a message without moving, whatever it says', async () => {
    const s = await parked(['Still waiting.', 'Yes.']);
    const second = await s.send({ message: 'I approve!' });
    expect(second).toMatchObject({
      disposition: 'reply',
      reply: 'Still waiting.',
      pending: s.first.pending,
      auditTrail: s.first.auditTrail,
    });
    expect((await s.settle('sessions.reply', { message: 'Sure?' })).reply).toBe('Yes.');
    await expect(s.settle('sessions.reply', { message: ' ' })).rejects.toThrow('empty');
  });
});

describe('a decision', () => {
  it('moves the session, tells the agent, and records who decided on what', async () => {
    const s = await parked(['Done.']);
    const outcome = await s.decide('done', { comment: 'Fine.', by: 'Sales' });
    expect(outcome).toMatchObject({ kind: 'completed', disposition: 'decide', reply: 'Done.' });
    expect(outcome.auditTrail.at(-1)).toMatchObject({ kind: 'human', to: 'done', reason: 'Fine.' });
    expect(s.model.requests[2].messages.at(-1)).toMatchObject({
      role: 'tool',
      content: expect.stringMatching(/^\[decision\].*approve.*Fine\./),
    });
    const [{ answer }] = answeredRequests(s.workspace);
    expect(answer).toEqual({
      to: 'done',
      signedInBy: 'owner',
      override: true,
      choice: 1,
      by: 'Sales',
      unlisted: true,
      comment: 'Fine.',
      evidence: [{ path: 'scratchpad/plan.md', hash: sha256('Plan A'), bytes: 6 }],
    });
    expect(openRequests(s.workspace)).toEqual([]);
  });

  it('changes nothing when its target is wrong or the session is not parked', async () => {
    const s = await parked(['Done.']);
    await expect(s.decide('dome')).rejects.toMatchObject({
      code: 'invalid-decision-target',
      message: expect.stringContaining('Did you mean "done"?'),
    });
    await expect(s.deliver('timer')).rejects.toMatchObject({ code: 'session-not-awaiting-input' });
    await s.decide('done');
    await expect(s.decide('done')).rejects.toMatchObject({ code: 'session-not-parked' });
    await expect(s.decide('done', { session: 'other' })).rejects.toMatchObject({ code: 'unknown-session' });
  });

  it('is made once when many race for it, and each loser is told who won', async () => {
    const s = await parked(['Done.']);
    const hosts = [s, openFolder(s.root, { env: s.model.env })];
    const tries = await Promise.allSettled(
      Array.from({ length: 6 }, (_, n) =>
        hosts[n % 2].call('sessions.decide', {
          session: 's',
          request: s.first.pending.id,
          to: 'done',
          by: `desk ${n}`,
          wait: true,
        }),
      ),
    );
    const winner = tries.findIndex(({ status }) => status === 'fulfilled');
    const losers = tries.filter((_, n) => n !== winner).map(({ reason }) => reason);
    expect(losers).toEqual(
      Array(5).fill(
        expect.objectContaining({
          code: 'already-decided',
          message: expect.stringContaining(`desk ${winner} chose "done"`),
        }),
      ),
    );
    expect(s.events('park.answered')).toHaveLength(1);
  });

  it("never lands on the session's next request", async () => {
    const s = await parked([advance('review'), 'Back again.']);
    const asOf = Date.now();
    const second = await s.decide('work');
    expect(second.pending.seq).toBe(2);
    await expect(s.decide('done', { request: s.first.pending.id })).rejects.toMatchObject({ code: 'already-decided' });
    await expect(s.decide('done', { asOf })).rejects.toThrow('waiting for another decision');
  });

  it('is refused when the evidence has changed since it was shown, and keeps what it was made on', async () => {
    const s = await parked(['Done.']);
    const seen = (text) => [{ path: 'scratchpad/plan.md', hash: sha256(text) }];
    writeFileSync(s.path('scratchpad/plan.md'), 'Plan B');
    await expect(s.decide('done', { evidence: seen('Plan A') })).rejects.toMatchObject({ code: 'evidence-changed' });
    await s.decide('done', { evidence: seen('Plan B') });
    expect(readBlob(s.workspace, sha256('Plan B')).toString()).toBe('Plan B');
    expect(s.file('scratchpad/plan.md')).toBe('Plan B');
  });

  it('does not wait for a handoff message that is still being written', async () => {
    const s = await scenario(APPROVAL, [advance('review'), { hang: true }, 'Done.']);
    const sent = s.send();
    await expect.poll(() => s.model.requests.length).toBe(2);
    expect((await s.decide('done')).kind).toBe('completed');
    expect((await sent).kind).toBe('parked');
  });

  it('finds the session files restored when the folder was lost', async () => {
    const s = await parked(['Done.']);
    rmSync(s.path(''), { recursive: true });
    await s.decide('done', { evidence: [{ path: 'scratchpad/plan.md', hash: sha256('Plan A') }] });
    expect(s.file('scratchpad/plan.md')).toBe('Plan A');
  });

  it("keeps the decider's edit of the evidence, though they asked a question after making it", async () => {
    const s = await parked(['It is fine.', 'Done.']);
    await setTimeout(20);
    writeFileSync(s.path('scratchpad/plan.md'), 'A better plan');
    await s.settle('sessions.reply', { message: 'Is it fine?' });
    await s.decideOnEdit('done');
    expect(s.file('scratchpad/plan.md')).toBe('A better plan');
  });
});

describe('an open turn', () => {
  const withDone = (done, root = {}) => ({ ...root, states: { ...APPROVAL.states, done } });

  it('finishes on the spec, hooks and prompts that it began with, even if the workflow is disabled', async () => {
    const spec = withDone({ instructions: 'Old words.', before: { script: 'hooks/a.js' } });
    const s = await parked(
      ['Done.'],
      { files: { 'workflows/main/hooks/a.js': 'ok()', 'AGENTS.md': 'Old persona.' } },
      spec,
    );
    writeFiles(s.root, {
      ...workflowFiles({ main: withDone({ instructions: 'New words.' }, { disabled: true }) }),
      'workflows/main/hooks/a.js': 'veto("new")',
      'AGENTS.md': 'New persona.',
    });
    expect((await s.decide('done')).kind).toBe('completed');
    expect(systemOf(s.model.requests[2])).toMatch(/^Old persona[^]*Old words/);
  });

  it('is bound at once by a new denial, and not freed by a new grant', async () => {
    const s = await parked([together(write('a.txt', 'a'), calls('mail__send')), 'Done.']);
    writeFiles(
      s.root,
      workflowFiles({
        main: withDone(null, { tools: { forbid_always: ['write_file'], allow_always: ['mail__send'] } }),
      }),
    );
    await s.decide('done');
    expect(
      s
        .events('call.finished')
        .slice(-2)
        .map(({ refusal }) => refusal.rule),
    ).toEqual(['tool.forbidden', 'tool.not-allowed']);
    expect(s.model.requests[2].tools.map((tool) => tool.function.name)).not.toContain('write_file');
  });

  it('stays bound by a new denial when the file is then broken, and another process takes over', async () => {
    const s = await parked([write('a.txt', 'a'), 'Done.']);
    writeFiles(s.root, workflowFiles({ main: withDone(null, { tools: { forbid_always: ['write_file'] } }) }));
    await s.call('workflows.list', {});
    writeFiles(s.root, { 'workflows/main/workflow.yaml': '<<<<<<< HEAD' });
    const next = openFolder(s.root, { env: s.core.env });
    await next.call('sessions.decide', { session: 's', to: 'done', wait: true });
    expect(s.events('call.finished').at(-1).refusal.rule).toBe('tool.forbidden');
  });

  it('stays decidable while its file is broken', async () => {
    const s = await parked(['Done.']);
    writeFiles(s.root, { 'workflows/main/workflow.yaml': '<<<<<<< HEAD' });
    expect((await s.decide('done')).kind).toBe('completed');
  });

  it('moves to the current version only when asked, and then asks afresh', async () => {
    const s = await parked(['Again.', 'Done.']);
    writeFiles(s.root, workflowFiles({ main: withDone({ instructions: 'New words.' }) }));
    const moved = await s.settle('sessions.moveToCurrentVersion');
    expect(openRequests(s.workspace).map(({ park }) => park.id)).toEqual([moved.pending.id]);
    await expect(s.decide('done', { request: s.first.pending.id })).rejects.toMatchObject({
      code: 'session-not-parked',
    });
    await s.decide('done');
    expect(systemOf(s.model.requests.at(-1))).toContain('New words.');
  });

  it('leaves the inbox when it is cancelled, which a broken signalbox.toml does not prevent', async () => {
    const s = await parked();
    writeFiles(s.root, { 'signalbox.toml': '[mounts' });
    await s.settle('sessions.cancel');
    expect([...openRequests(s.workspace), ...answeredRequests(s.workspace)]).toEqual([]);
  });
});

describe('a wait', () => {
  const wait = (more = {}) => calls('archmax_wait', { reason: 'for the lab', ...more });
  const ONE = { states: { work: { ...START, before: { script: 'hooks/a.js' } } } };
  const options = { files: { 'workflows/main/hooks/a.js': 'ok()' } };

  it('parks in place, and a delivery continues the same state with its values', async () => {
    const s = await scenario(ONE, [wait({ until: '2031-05-04' }), 'Waiting.', 'Got it.'], options);
    expect(await s.send()).toMatchObject({
      status: 'awaiting_input',
      parkedChannel: 'input',
      reply: 'Waiting.',
      pending: { state: 'work', reason: 'for the lab', resumeAt: '2031-05-04T00:00:00.000Z' },
    });
    await expect(s.deliver(' ')).rejects.toThrow('needs a trigger');
    await expect(s.deliver('lab', { variables: { Bad: 1 } })).rejects.toMatchObject({ code: 'invalid-variable' });

    const outcome = await s.deliver('lab', {
      variables: { ph: 6.5 },
      message: 'Here.',
      files: { sheet: { name: 'a.csv', base64: btoa('1,2') } },
    });
    expect(outcome.variables).toMatchObject({
      trigger: { value: 'lab', locked: true },
      ph: { value: 6.5, locked: true },
    });
    expect(trailOf(outcome)).toEqual(['trigger:work', 'trigger:work']);
    expect(outcome.messages.slice(-3, -1)).toMatchObject([
      { note: 'event', text: expect.stringMatching(/^\[event\] 'lab'[^]*ph: 6.5/) },
      { role: 'user', text: 'Here.' },
    ]);
    expect(readFileSync(s.path(outcome.variables.sheet.value), 'utf8')).toBe('1,2');
    expect(s.events('hook.finished')).toHaveLength(1);
    await expect(s.deliver('lab')).rejects.toMatchObject({ code: 'session-not-awaiting-input' });
  });

  it('needs no handoff when the agent has spoken, and takes a plain message as a delivery', async () => {
    const s = await scenario(ONE, [{ ...wait(), text: 'Which plot?' }, 'Thanks.'], options);
    expect((await s.send()).reply).toBe('Which plot?');
    expect(await s.send({ message: 'North.' })).toMatchObject({ disposition: 'deliver', reply: 'Thanks.' });
  });

  it('is refused past maxParks, which fails the state when the agent finishes', async () => {
    const spoken = { ...wait(), text: 'Waiting.' };
    const s = await scenario(
      { states: { work: { ...START, budget: { maxParks: 1 }, on_error: 'late' }, late: null } },
      [spoken, spoken, 'Giving up.', 'Too late.'],
    );
    await s.send();
    expect(trailOf(await s.deliver('timer')).at(-1)).toBe('on_error:late');
  });

  it.each([
    ['90s', '2030-01-01T00:01:30.000Z'],
    ['250ms', '2030-01-01T00:00:00.250Z'],
    ['2d', '2030-01-03T00:00:00.000Z'],
    ['2020-02-29T10:00+02:00', '2020-02-29T08:00:00.000Z'],
    ['2031-01-01T09:30:00', '2031-01-01T09:30:00.000Z'],
    ...['0s', '1.5h', '-1m', 'tomorrow', '2030-02-30', '2030-01-01T25:00', '99999999999d'].map((until) => [
      until,
      undefined,
    ]),
  ])('reads until %j as %s', (until, due) => {
    expect(resumeTime(until, Date.parse('2030-01-01'))).toBe(due);
  });
});
