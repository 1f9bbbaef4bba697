import { writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, it, vi } from 'vitest';
import { callerOf } from '#core/api/dispatcher.ts';
import { setClock } from '#core/features/automation/testing/folder.ts';
import { notifyOnce } from '#core/features/notify/needed.ts';
import { openFolder, writeFiles } from '#core/testing/folders.ts';
import { sessionsOf } from '../inputs/sessions.ts';
import { advance, calls, edges, scenario, set, START, systemOf, together, write } from '../testing/scenario.ts';

const DAY = 86_400_000;
const REPLY = 'scratchpad/reply.md';
const EDITABLE = `editable = ["amount", "${REPLY}"]`;
const states = {
  draft: { ...START, transitions: edges('review') },
  review: {
    type: 'human',
    instructions: 'Pay ${{ amount }}?',
    approvers: ['finance'],
    transitions: [
      { to: 'pay', type: 'approve', description: 'Approve' },
      { to: 'back', type: 'reject', description: 'Reject' },
    ],
  },
  pay: null,
  back: null,
};

/** An invoice of 7200 waits. Once it is approved, the agent tries to put its own figures back. */
async function waiting(rule, { isChild = false } = {}) {
  const reply = (request) => {
    const isIn = (state) => systemOf(request).includes(`Current state: ${state}`);
    const said = JSON.stringify(request.messages.slice(1));
    if (isIn('call') && !said.includes('tool_calls')) return calls('archmax_workflow_invoice');
    if (isIn('draft')) return together(set({ amount: 7200 }), write(REPLY, 'We pay 7200.'), advance('review'));
    return isIn('pay') && !said.includes('9999')
      ? together(set({ amount: 9999 }), write(REPLY, 'We pay 9999.'))
      : 'Noted.';
  };
  const caller = { states: { call: { ...START, tools: { allow: ['archmax_workflow_invoice'] } } } };
  const s = await scenario(isChild ? caller : { states }, reply, {
    workflows: { invoice: { states } },
    files: { 'signalbox.toml': `[decisions."${isChild ? 'invoice' : 'main'}.review"]\n${rule}` },
  });
  const as = (name, { groups = ['finance'], role = 'approver' } = {}) =>
    callerOf(s.core, { kind: 'person', name, role, groups, signedInBy: 'passkey' });
  const sam = as('sam', { role: 'admin' });
  const { outcome } = await sam('sessions.send', { workflow: 'main', session: 's', message: 'Go.', wait: true });
  const request = outcome.pending.id;
  const choose = async (name, choice, more) =>
    (await as(name, { role: 'operator' })('inbox.decide', { request, choice, wait: true, ...more })).outcome;
  return { ...s, as, sam, request, choose, detail: () => s.call('inbox.request', { request }) };
}

it('takes distinct people, none of them the starter or an outsider, whatever their role', async () => {
  const s = await waiting('approvals = 2\nnot_starter = true');
  const deciding = { request: s.request, choice: 'approve' };
  await expect(s.as('eve', { groups: [], role: 'admin' })('inbox.decide', deciding)).rejects.toThrow(
    'This is for "finance"',
  );
  await expect(s.sam('sessions.decide', { ...deciding, session: 's', by: 'ana' })).rejects.toThrow('Whoever started');
  expect(await s.choose('ana', 'approve', { comment: 'Checked.' })).toMatchObject({
    kind: 'parked',
    pending: { id: s.request },
  });
  await expect(s.choose('ANA', 'approve')).rejects.toThrow('You have approved this already');
  expect(await s.choose('ben', 'approve')).toMatchObject({ kind: 'completed', state: 'pay' });
  const { decided } = await s.detail();
  expect(decided).toMatchObject({ by: 'ben', signedInBy: 'passkey', approvals: [{ by: 'ana', comment: 'Checked.' }] });
  expect(decided.override).toBeUndefined();
});

it('ends on one rejection, and on the owner’s override', async () => {
  const s = await waiting('approvals = 3');
  await s.choose('ana', 'approve');
  expect(await s.choose('ben', 'reject')).toMatchObject({ state: 'back' });
  const owned = await waiting('approvals = 3');
  expect(await owned.decide('pay', { by: 'finance' })).toMatchObject({ state: 'pay' });
  expect((await owned.detail()).decided).toMatchObject({ override: true, signedInBy: 'owner' });
});

it('counts two approvals at once, and keeps its demands when the rule goes', async () => {
  const s = await waiting('approvals = 3');
  writeFiles(s.root, { 'signalbox.toml': '' });
  const deciding = { request: s.request, choice: 'approve' };
  await Promise.all(['ana', 'ben'].map((name) => s.as(name)('inbox.decide', deciding)));
  expect((await s.detail()).park.progress.approvals).toHaveLength(2);
  expect(await s.choose('cy', 'approve')).toMatchObject({ state: 'pay' });
});

it.each([false, true])(
  'hands a correction on locked, and voids the approvals before it (in a child: %s)',
  async (isChild) => {
    const s = await waiting(`approvals = 2\n${EDITABLE}`, { isChild });
    const session = isChild ? 's~1' : 's';
    await s.choose('ana', 'approve');
    const { pending } = await s.choose('ben', 'approve', { set: { amount: '7000', [REPLY]: 'We pay 7000.' } });
    expect(pending.instructions).toBe('Pay 7000?');
    await expect(s.choose('ana', 'approve', { corrections: 0 })).rejects.toThrow(
      `The evidence has changed: amount, ${REPLY}`,
    );
    await expect(s.choose('ana', 'approve', { evidence: [] })).rejects.toThrow(/has changed: .*amount/);
    expect(await s.choose('ana', 'approve', { corrections: 2, set: { amount: 7000 } })).toMatchObject({
      kind: 'completed',
    });

    expect(s.events('variables.set', session).at(-1)).toMatchObject({ values: { amount: 7000 }, locked: ['amount'] });
    expect(s.file(REPLY, session)).toBe('We pay 7000.');
    expect(s.results(session).slice(-2)).toEqual([
      expect.stringContaining('locked'),
      expect.stringContaining('locked'),
    ]);
    expect(s.events('note.added', session).at(-1).text).toContain("A person corrected 'amount': it is 7000.");
    const { approvals, corrections, evidence } = (await s.detail()).decided;
    expect(approvals.map(({ by, voided }) => [by, voided])).toEqual([
      ['ana', true],
      ['ben', undefined],
    ]);
    expect(corrections).toMatchObject([
      { by: 'ben', variable: 'amount', before: 7200, after: 7000 },
      { file: REPLY, after: { hash: evidence[0].hash } },
    ]);
    expect(await s.call('archive.delete', { sessions: ['s'] })).toContain('s');
    const { base64 } = await s.as('ana')('inbox.content', { hash: corrections[1].before.hash, offset: 0, length: 99 });
    expect(atob(base64)).toBe('We pay 7200.');
  },
);

it('does not count an approval of bytes that were changed since', async () => {
  const s = await waiting(`approvals = 2\n${EDITABLE}`);
  await s.choose('ana', 'approve');
  writeFileSync(s.path(REPLY), 'We pay 1.');
  const evidence = await s.call('inbox.evidence', { request: s.request });
  expect(await s.choose('ben', 'approve', { evidence })).toMatchObject({ kind: 'parked' });
  expect(await s.choose('ana', 'approve')).toMatchObject({ state: 'pay' });
});

it('refuses a correction that is not allowed or does not fit, and changes nothing', async () => {
  const s = await waiting(EDITABLE);
  for (const [choice, set, why] of [
    ['approve', { amount: 1, iban: 'X' }, '"iban" cannot be corrected here'],
    ['approve', { amount: '7,000' }, '"amount" must be a number'],
    ['approve', { amount: '' }, '"amount" must be a number'],
    ['approve', { amount: null }, '"amount" must be a number'],
    ['approve', { [REPLY]: 3 }, 'give its whole text'],
    ['approve', { [REPLY]: 'Key: [redacted]' }, 'holds a secret'],
    ['reject', { amount: 1 }, 'goes with an approval'],
  ])
    await expect(s.choose('ana', choice, { set })).rejects.toThrow(why);
  expect((await s.detail()).terms).toMatchObject({ variables: [{ name: 'amount', value: 7200 }], files: [REPLY] });
  expect((await s.choose('ana', 'approve', { set: { amount: '9007199254740993' } })).variables.amount).toEqual({
    value: 9_007_199_254_740_993n,
    locked: true,
  });
});

it('takes no file from an approver who saw its secret masked, whatever they made of the mask', async () => {
  const s = await waiting(EDITABLE);
  const text = 'Key: k3y-0123456789, not [redacted]';
  writeFiles(s.root, { '.env': 'DEPOT_KEY=k3y-0123456789' });
  writeFileSync(s.path(REPLY), text);
  const evidence = await s.call('inbox.evidence', { request: (await s.detail()).id });
  for (const edit of ['Key: [redacted]', 'Key: [ redacted ]', 'Key:'])
    await expect(s.choose('ana', 'approve', { evidence, set: { [REPLY]: edit } })).rejects.toThrow('holds a secret');
  expect(s.file(REPLY)).toBe(text);
});

it('opens to an escalation, and expires after a restart as the system’s', async () => {
  setClock(Date.now());
  const s = await waiting('escalate = { after = "3d", to = ["leads"] }\nexpire = { after = "7d", to = "back" }');
  const inboxOfLead = async () => (await s.as('lea', { groups: ['leads'] })('inbox.list', {})).items.length;
  expect(await inboxOfLead()).toBe(0);
  vi.setSystemTime(Date.now() + 3 * DAY);
  expect(await inboxOfLead()).toBe(1);
  vi.setSystemTime(Date.now() + 4 * DAY);
  await expect(s.choose('ana', 'approve')).rejects.toThrow('This has expired');
  const { workspace } = openFolder(s.root, { env: s.core.env, host: { kind: 'serve' } });
  await notifyOnce(workspace);
  await sessionsOf(workspace).idle('s');
  expect((await s.detail()).decided).toMatchObject({ by: 'system', signedInBy: 'system', choice: { to: 'back' } });
});

it('hands an item only to a colleague who may decide it', async () => {
  const s = await waiting('');
  await s.call('people.add', { name: 'Ben', role: 'approver', groups: ['finance'] });
  await s.call('people.add', { name: 'eve', role: 'approver', groups: [] });
  await expect(s.as('ana')('inbox.handOver', { request: s.request, to: 'eve' })).rejects.toThrow(
    'not a colleague who may',
  );
  await s.as('ana')('inbox.handOver', { request: s.request, to: 'ben' });
  await s.choose('Ben', 'approve');
  expect((await s.detail()).decided.handedOver).toMatchObject({ by: 'ana', to: 'Ben' });
});

it('settles exactly when enough distinct people have approved the same amount', async () => {
  const step = fc.record({
    name: fc.constantFrom('ana', 'ben', 'cy'),
    amount: fc.option(fc.constantFrom(7200, 7000), { freq: 2, nil: undefined }),
  });
  for (const steps of fc.sample(fc.array(step, { minLength: 10, maxLength: 14 }), { seed: 19, numRuns: 6 })) {
    const s = await waiting(`approvals = 3\n${EDITABLE}`);
    let [current, agreeing] = [7200, new Set()];
    for (const { name, amount } of steps) {
      if (amount && amount !== current) [current, agreeing] = [amount, new Set()];
      const result = await s.choose(name, 'approve', amount && { set: { amount } }).then(
        ({ kind }) => kind,
        ({ code }) => code,
      );
      expect(result).toBe(
        agreeing.has(name) ? 'already-decided' : agreeing.add(name).size === 3 ? 'completed' : 'parked',
      );
      if (agreeing.size === 3) break;
    }
    const approved = s.events('variables.set').findLast(({ by }) => by === 'person');
    expect(approved?.values.amount ?? 7200).toBe(current);
  }
});
