import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { chosenBy } from '#core/domain/session/choices.ts';
import { advance, edges, scenario, START, together, write } from '../testing/scenario.ts';

const APPROVE = { to: 'done', type: 'approve', description: 'Pay it' };
const REJECT = { to: 'done', type: 'reject', description: 'Turn it down' };
const specWith = (transitions, work = {}) => ({
  states: {
    work: { ...START, transitions: edges('review'), ...work },
    review: { type: 'human', instructions: 'Check.', evidence: ['sum.txt'], transitions },
    done: null,
    dropped: null,
  },
});

async function parked(spec = specWith([APPROVE, REJECT]), options = {}) {
  const replies = [together(write('sum.txt', '10'), advance('review')), ...Array(6).fill('Noted.')];
  const s = await scenario(spec, replies, options);
  return { ...s, request: (await s.send()).pending.id };
}

describe('choices that share a target', () => {
  it.each([['reject'], [2], ['2'], [' turn it DOWN']])('are told apart by %j, in every record', async (choice) => {
    const s = await parked();
    await s.call('inbox.decide', { request: s.request, choice, wait: true });
    expect((await s.call('inbox.history', { limit: 9, search: 'down' })).records).toMatchObject([{ choice: REJECT }]);
    expect((await s.call('inbox.export', { format: 'csv' })).text).toContain('"Turn it down","reject","done"');
    expect(s.events('note.added')[0].text).toContain("at 'review' (reject)");
    await expect(s.decide('done', { request: s.request })).rejects.toThrow('(Turn it down)');
  });

  it.each([
    [{ to: 'done' }, `"done" fits 2 choices at 'review'. Name one with --choice: "approve" or "reject".`],
    [{}, 'No choice was named'],
    [{ choice: 'aprove' }, 'Did you mean "approve"?'],
    [{ choice: 3 }, '"3" is not a choice'],
    [{ choice: 'approve', to: 'work' }, 'leads to "done", not to "work"'],
  ])('refuse %j', async (choosing, message) => {
    const s = await parked();
    await expect(s.settle('sessions.decide', choosing)).rejects.toThrow(message);
    expect(s.events('park.answered')).toEqual([]);
  });

  it('are not guessed at in a record that has only the target', () => {
    expect(chosenBy({ transitions: [APPROVE, REJECT] }, { to: 'done' })).toEqual({
      to: 'done',
      description: 'Not recorded: "Pay it" or "Turn it down"',
    });
  });
});

describe.each(['sessions.decide', 'inbox.decide'])('%s', (method) => {
  const approve = (s, more) =>
    s.call(method, { ...(method === 'sessions.decide' && { session: 's' }), request: s.request, choice: 1, ...more });

  it('is bound to the evidence that was asked about, unless it names what it saw', async () => {
    const s = await parked();
    writeFileSync(s.path('sum.txt'), '10000');
    await expect(approve(s)).rejects.toMatchObject({ code: 'evidence-changed' });
    await approve(s, { evidence: await s.call('inbox.evidence', { request: s.request }), wait: true });
  });

  it('is refused until a late message is seen, also once the request is asked afresh', async () => {
    const s = await parked();
    await s.send({ message: 'Cancel that.' });
    await expect(approve(s)).rejects.toMatchObject({ code: 'unread-message' });
    const request = (await s.settle('sessions.moveToCurrentVersion')).pending.id;
    const { conversation } = await s.call('inbox.request', { request });
    expect(conversation.lateMessages).toMatchObject([{ text: 'Cancel that.' }]);
    expect(conversation.remarks.slice(conversation.askedAt)).toContainEqual(conversation.lateMessages[0]);
    await expect(approve(s, { request, messages: 0 })).rejects.toMatchObject({ code: 'unread-message' });
    await approve(s, { request, messages: 1, wait: true });
  });

  it("takes the decider's own question as seen, but not by a view without it", async () => {
    const s = await parked();
    await s.settle('sessions.reply', { message: 'Why?' });
    await expect(approve(s, { messages: 0 })).rejects.toMatchObject({ code: 'unread-message' });
    await approve(s, { wait: true });
  });
});

it('saves a test that fails once the targets are swapped, or a hook that ran is removed', async () => {
  const hook = { after: { script: 'hooks/check.js' } };
  const choices = (yes, no) => [
    { ...APPROVE, to: yes },
    { ...REJECT, to: no },
  ];
  const files = { 'workflows/main/hooks/check.js': 'true' };
  const s = await parked(specWith(choices('done', 'dropped'), hook), { files });
  await s.decide('done');
  const { result } = await s.call('cases.save', { session: 's', title: 'Kept' });
  expect(result.verdict.status).toBe('passed');
  const replayed = async (spec) => {
    writeFileSync(join(s.root, 'workflows/main/workflow.yaml'), stringify(spec));
    return JSON.stringify(await s.call('cases.run', { workflow: 'main', mode: 'replay' }));
  };
  expect(await replayed(specWith(choices('dropped', 'done'), hook))).toMatch(/approve.* leads to .*dropped/);
  expect(await replayed(specWith(choices('done', 'dropped')))).toContain("'hooks/check.js' of 'work' never ran");
});
