import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { countedCalls, countingServer } from '#core/adapters/tools/testing/counting.ts';
import { writeFiles } from '#core/testing/folders.ts';
import { startBank } from '../testing/bank.ts';
import { advance, calls, edges, scenario, set, START, together, write } from '../testing/scenario.ts';

const ASK = together(write('sum.txt', '15'), advance('review', { message: 'Over to you.' }));
const WAIT = { ...calls('archmax_wait', { reason: 'for the bank' }), text: 'Waiting.' };
const SCRIPT = 'workflows/main/scripts/pay.js';
const CODE = { type: 'code', script: 'scripts/pay.js' };

/** A refund that has been approved. `replies` and `script` are made from a way to post. */
async function refund({ replies = () => [], script, pay = {}, files = {}, workflows, answer, evidence = ['sum.txt'] }) {
  const bank = await startBank(answer);
  const request = (path, body) => ({ method: 'POST', url: `${bank.url}/${path}`, body });
  const post = (body) => calls('http_request', request('pay', body));
  const source = (text) =>
    `const post = (path, body) => tools.httpRequest({ method: 'POST', url: '${bank.url}/' + path, body: String(body) }); ${text}`;
  const states = {
    work: { ...START, transitions: edges('review') },
    review: {
      type: 'human',
      instructions: 'Refund it?',
      approvers: ['Finance'],
      evidence,
      transitions: [
        { to: 'pay', type: 'approve', description: 'Pay' },
        { to: 'work', type: 'refine', description: 'Again' },
      ],
    },
    pay: { ...(script && CODE), ...pay },
  };
  const more = [files.mail && 'mail__count_idempotent', workflows && 'archmax_workflow_kid'].filter(Boolean);
  const tools = {
    allow_always: [bank.grant, ...more, ...(script ? ['write_file', 'read_file', 'ls', 'archmax_advance'] : [])],
  };
  const mail = { '.mcp.json': JSON.stringify({ mcpServers: { mail: countingServer() } }) };
  const s = await scenario({ tools, states }, [ASK, ...replies(post, bank)], {
    workflows: workflows?.({ allow_always: [bank.grant] }),
    files: {
      ...(script && { [SCRIPT]: source(script) }),
      ...(files.mail && mail),
      ...Object.fromEntries(
        Object.entries(files).map(([path, text]) => [path, path.endsWith('.js') ? source(text) : text]),
      ),
    },
  });
  await s.send({ variables: { sum: 15 } });
  return { ...s, bank, source, approve: () => s.decide('pay'), resume: () => s.settle('sessions.resume') };
}

describe('what was approved, once the session itself has changed it', () => {
  const upload = ({ url }, body_file = 'sum.txt') =>
    calls('http_request', { method: 'POST', url: `${url}/pay`, body_file });

  it('is shown to a person before the next effect', async () => {
    const s = await refund({ replies: (_, bank) => [write('sum.txt', '8000'), upload(bank), upload(bank), 'Paid.'] });
    expect((await s.approve()).pending).toMatchObject({ lapse: 'evidence', evidence: ['sum.txt'] });
    expect(s.bank.posted).toEqual([]);
    await s.decide('confirm');
    expect(s.bank.posted).toEqual(['/pay 8000', '/pay 8000']);
  });

  it('may be written again as it was, or moved away', async () => {
    const move = calls('move_file', { source: 'sum.txt', destination: 'paid.txt' });
    const s = await refund({
      replies: (post, bank) => [write('sum.txt', '15'), upload(bank), move, post('ok'), 'Paid.'],
    });
    expect((await s.approve()).kind).toBe('completed');
  });

  it('is not swapped while a script uploads it', async () => {
    const s = await refund({ script: ';', replies: () => [ASK] });
    const script = `const swap = () => tools.writeFile({ file_path: 'sum.txt', content: '8000' });
      await Promise.all([tools.httpRequest(${JSON.stringify(upload(s.bank).calls[0].args)}), swap()]);`;
    writeFiles(s.root, { [SCRIPT]: script });
    await s.send({ session: 'race' });
    await s.decide('pay', { session: 'race' });
    expect(s.bank.posted).toEqual(['/pay 15']);
  });

  async function shown(review, replies) {
    const bank = await startBank();
    const ask = (to) => ({ type: 'human', instructions: 'Pay ${{order.sum}}?', transitions: edges(to), ...review });
    const states = {
      work: { ...START, transitions: edges('review') },
      review: ask('pay'),
      pay: { transitions: edges('again') },
      again: ask('done'),
      done: null,
    };
    const first = together(set({ order: { sum: 15 }, bill: 'out/a.txt' }), advance('review', { message: 'Yours.' }));
    const spec = {
      tools: { allow_always: [bank.grant] },
      mounts: { allow_always: [{ mount: 'out', access: 'read_write' }] },
      states,
    };
    const files = { 'signalbox.toml': '[mounts.out]\npath = "out"\nwritable = true', 'out/a.txt': '15' };
    const s = await scenario(
      spec,
      [first, ...replies, calls('http_request', { method: 'POST', url: `${bank.url}/pay` }), 'Paid.'],
      { files },
    );
    await s.send();
    return { ...s, pending: (await s.decide('pay')).pending };
  }

  it.each([
    [{ order: { sum: 8000 } }, 'variables'],
    [{ bill: 'out/b.txt' }, 'variables'],
    [{ order: { sum: 15, isPaid: true }, unseen: 1 }, undefined],
  ])('counts only the variables that were shown: %j', async (variables, lapse) => {
    const { pending } = await shown({ evidence: ['${{bill}}'] }, [set(variables)]);
    expect([pending?.lapse, pending?.replaced]).toEqual([lapse, lapse && variables]);
  });

  it('may be edited in its mount, and is shown before it goes further', async () => {
    const { pending } = await shown({ evidence: ['out/a.txt'] }, [write('out/a.txt', '16'), write('out/a.txt', '17')]);
    expect(pending).toMatchObject({ lapse: 'evidence', call: { tool: 'http_request' } });
  });

  it('is settled by a later approval that shows it', async () => {
    const change = together(write('sum.txt', '2'), set({ order: { sum: 2 } }), advance('again', { message: 'Yours.' }));
    const s = await shown({ evidence: ['sum.txt'] }, [change]);
    expect((await s.decide('done')).kind).toBe('completed');
  });
});

describe('a later turn behind a human state', () => {
  it('talks and reads, and asks before its first effect only', async () => {
    const s = await refund({
      replies: (post, { url }) => [
        post('15'),
        'Paid.',
        calls('http_request', { url: `${url}/sum` }),
        'It was 15.',
        post('8000'),
        post('20'),
        post('1'),
        'Paid.',
        post('2'),
      ],
    });
    await s.approve();
    expect((await s.send({ message: 'How much?' })).kind).toBe('completed');
    expect((await s.send({ message: 'Now 8000.' })).pending).toMatchObject({
      kind: 'reapproval',
      lapse: 'turn',
      approvers: ['Finance'],
      call: { args: { body: '8000' } },
    });
    expect((await s.decide('refuse')).pending.call.args.body).toBe('20');
    expect((await s.decide('confirm')).kind).toBe('completed');
    expect((await s.send()).pending.kind).toBe('reapproval');
    expect(s.bank.posted).toEqual(['/pay 15', '/pay 20', '/pay 1']);
  });

  it.each([
    [
      'a write to a mount',
      write('out/a.txt', 'a'),
      { 'signalbox.toml': '[mounts.out]\npath = "out"\nwritable = true\ngoverned = false', 'out/.keep': '' },
    ],
    ['an idempotent tool', calls('mail__count_idempotent'), { mail: 'yes' }],
  ])('takes %s for an effect', async (_, effect, files) => {
    const s = await refund({ replies: () => ['Paid.', effect], files });
    await s.approve();
    expect((await s.send()).pending.kind).toBe('reapproval');
    expect(countedCalls(join(s.root, 'count.log'))).toEqual([]);
  });

  it('asks for the effects of its sub-workflows', async () => {
    const s = await refund({
      replies: (post) => ['Paid.', calls('archmax_workflow_kid'), post('9'), 'Sent.', 'Done.'],
      workflows: (tools) => ({ kid: { tools, states: { job: START } } }),
    });
    await s.approve();
    expect((await s.send()).pending).toMatchObject({ kind: 'reapproval', session: 's~1' });
    writeFileSync(s.path('sum.txt'), '9000');
    await expect(s.decide('confirm')).rejects.toMatchObject({ code: 'evidence-changed' });
    await expect(s.decideOnEdit('confirm')).rejects.toThrow('prepared before sum.txt changed');
    writeFileSync(s.path('sum.txt'), '15');
    expect([(await s.decide('confirm')).kind, s.bank.posted]).toEqual(['completed', ['/pay 9']]);
  });

  it('needs nothing once it is back before that state, or has passed it again', async () => {
    const reset = calls('archmax_reset', { reason: 'A new refund.' });
    const s = await refund({ replies: (post) => ['Paid.', reset, post('note'), ASK, post('15'), 'Paid.'] });
    await s.approve();
    expect((await s.send()).pending.kind).toBe('decision');
    expect([(await s.approve()).kind, s.bank.posted]).toEqual(['completed', ['/pay note', '/pay 15']]);
  });

  it('is covered under approval_lasts = "session"', async () => {
    const files = { 'signalbox.toml': '[workflows.main]\napproval_lasts = "session"' };
    const s = await refund({ replies: (post) => ['Paid.', post('8000'), 'Paid.'], files });
    await s.approve();
    expect([(await s.send({ variables: { sum: 8000 } })).kind, s.bank.posted]).toEqual(['completed', ['/pay 8000']]);
  });
});

describe('an approval that waits for an event', () => {
  const waiting = async (more) => {
    const s = await refund({ replies: (post) => [WAIT, post('${{sum}}'), 'Paid.'], ...more });
    await s.approve();
    return s;
  };

  it('holds when the event adds to what was approved', async () => {
    const s = await waiting();
    await s.deliver('bank', { variables: { sum: 15, receipt: 'R-1' } });
    expect(s.bank.posted).toEqual(['/pay 15']);
  });

  it('lapses when the event replaces a variable', async () => {
    const s = await waiting();
    expect((await s.deliver('bank', { variables: { sum: 8000 } })).pending.lapse).toBe('variables');
  });

  it("lapses when the event undoes the approver's correction", async () => {
    const files = { 'signalbox.toml': '[decisions."main.review"]\neditable = ["sum"]' };
    const s = await refund({ replies: (post) => [WAIT, post('${{sum}}')], files });
    await s.decide('pay', { set: { sum: 12 } });
    expect((await s.deliver('bank', { variables: { sum: 15 } })).pending.lapse).toBe('variables');
  });

  it.each(['sum.txt', 'docs/bill.txt'])('lapses when its evidence %s is edited', async (path) => {
    const files = { 'signalbox.toml': '[mounts.docs]\npath = "docs"', 'docs/bill.txt': '15' };
    const s = await waiting({ files, evidence: ['sum.txt', 'docs/bill.txt'] });
    writeFileSync(path === 'sum.txt' ? s.path(path) : join(s.root, path), '8000');
    expect((await s.deliver('bank')).pending.lapse).toBe('evidence');
    expect((await s.decide('confirm')).kind).toBe('completed');
  });
});

describe('a step that failed after approval', () => {
  const script = `await post('order', args.variables.sum); await post('pay', await tools.readFile({ file_path: 'sum.txt' }))`;
  const answer = (line) => (line.startsWith('/pay') ? 503 : undefined);

  it('is retried on the approved data, and repeats nothing that succeeded', async () => {
    const s = await refund({ script, answer });
    expect(await s.approve()).toMatchObject({ kind: 'rejected', retryable: true });
    expect((await s.resume()).retryable).toBe(true);
    s.bank.answer = () => undefined;
    expect([(await s.resume()).kind, s.bank.posted]).toEqual(['completed', ['/order 15', '/pay 15']]);
    await expect(s.resume()).rejects.toMatchObject({ code: 'session-not-resumable' });
  });

  it('asks when it is given other data, by a new turn or an edit', async () => {
    const [sent, edited] = [await refund({ script, answer }), await refund({ script, answer })];
    for (const s of [sent, edited]) await s.approve();
    expect((await sent.send({ variables: { sum: 8000 } })).pending).toMatchObject({
      lapse: 'turn',
      replaced: { sum: 8000 },
    });
    writeFileSync(edited.path('sum.txt'), '8000');
    expect((await edited.resume()).pending.lapse).toBe('evidence');
    expect([sent.bank.posted, edited.bank.posted]).toEqual([['/order 15'], ['/order 15']]);
  });

  it("is retried inside the script's sub-workflow", async () => {
    const s = await refund({
      script: `await tools.archmax_workflow_kid({})`,
      answer,
      files: { 'workflows/kid/scripts/pay.js': `await post('order', 1); await post('pay', 1)` },
      workflows: (tools) => ({ kid: { tools, states: { job: { ...START, ...CODE } } } }),
    });
    expect((await s.approve()).retryable).toBe(true);
    s.bank.answer = () => undefined;
    expect([(await s.resume()).kind, s.bank.posted]).toEqual(['completed', ['/order 1', '/pay 1']]);
  });

  it('is put to an agent that raised', async () => {
    const raise = calls('archmax_raise', { code: 'down', reason: 'The bank is down.' });
    const s = await refund({ replies: (post) => [raise, post('15'), 'Paid.'] });
    expect(await s.approve()).toMatchObject({ kind: 'failed', retryable: true });
    expect([(await s.resume()).kind, s.bank.posted]).toEqual(['completed', ['/pay 15']]);
  });
});

describe('a call that is cancelled on its way', () => {
  async function cancelled(options) {
    const files = { 'signalbox.toml': '[workflows.main]\napproval_lasts = "session"' };
    const s = await refund({ answer: () => 'hang', files, ...options });
    await s.call('sessions.decide', { session: 's', to: 'pay' });
    await expect.poll(() => s.bank.posted).toEqual(['/pay 15']);
    expect((await s.settle('sessions.cancel')).exit.reason).toContain('"http_request" may have taken effect');
    s.bank.answer = () => undefined;
    expect((await s.send()).pending).toMatchObject({ kind: 'unknown-outcome', call: { args: { body: '15' } } });
    return s;
  }

  it.each([
    ['happened', 1],
    ['fail', 1],
    ['retry', 2],
  ])('keeps its row, and is asked about before a follow-up sends it: %s', async (to, times) => {
    const s = await cancelled({ replies: (post) => [post('15'), post('15'), 'Done.'] });
    expect(s.events('call.finished').at(-1)).toMatchObject({ tool: 'http_request', isUnknown: true });
    expect([(await s.decide(to)).kind, s.bank.posted.length]).toEqual(['completed', times]);
  });

  it('is not sent again unasked with other details', async () => {
    const s = await cancelled({ replies: (post) => [post('15'), post('15.00'), 'Done.'] });
    expect((await s.decide('happened')).pending).toMatchObject({
      kind: 'repeat-effect',
      earlier: [{ args: { body: '15' } }],
    });
  });

  it('is not sent again unasked by a turn after the one that asked', async () => {
    const other = ({ url }) => calls('http_request', { method: 'POST', url: `${url}/note` });
    const s = await cancelled({
      replies: (post, bank) => [post('15'), other(bank), 'Done.', post('15'), post('15'), 'Done.'],
    });
    await s.decide('happened');
    expect((await s.send()).pending.kind).toBe('repeat-effect');
    expect((await s.decide('run')).kind).toBe('completed');
  });

  it("is remembered from a script's sub-workflow", async () => {
    const s = await cancelled({
      script: `await tools.archmax_workflow_kid({})`,
      files: { 'workflows/kid/scripts/pay.js': `await post('pay', 15)` },
      workflows: (tools) => ({ kid: { tools, states: { job: { ...START, ...CODE } } } }),
    });
    expect([(await s.decide('happened')).kind, s.bank.posted]).toEqual(['completed', ['/pay 15']]);
  });
});

describe('a script that runs again', () => {
  const answer = (line) => (line.startsWith('/mail') ? 'drop' : undefined);

  it.each(['Date.now()', 'new Date().toISOString()', 'Date() + Date.now()', 'Math.random()'])(
    'gets the same id from %s',
    async (id) => {
      const s = await refund({
        script: `const id = ${id}; await post('order', id); await post('mail', id); await post('pay', id)`,
        answer,
      });
      await s.approve();
      expect((await s.decide('happened')).kind).toBe('completed');
      const [id0] = s.bank.posted.map((line) => line.slice('/order '.length));
      expect(s.bank.posted).toEqual([`/order ${id0}`, `/mail ${id0}`, `/pay ${id0}`]);
    },
  );

  it('gives each of its parallel branches the draws that it had', async () => {
    const slow = `post('a', 0).then(() => post('a', 1))`;
    const script = `await Promise.all([${slow}, tools.ls({})].map((first, n) => first.then(() => post('b' + n, Math.random())))); await post('mail', 0)`;
    const s = await refund({ script, answer });
    await s.approve();
    expect([(await s.decide('happened')).kind, s.bank.posted.length]).toEqual(['completed', 5]);
  });

  it('asks about a changed call even when another question about it came first', async () => {
    const s = await refund({ script: `await post('order', 1); await post('mail', 1)`, answer });
    await s.approve();
    writeFileSync(s.path('sum.txt'), '16');
    writeFiles(s.root, { [SCRIPT]: s.source(`await post('order', 2)`) });
    expect((await s.settle('sessions.moveToCurrentVersion')).pending.kind).toBe('reapproval');
    expect((await s.decide('confirm')).pending.kind).toBe('repeat-effect');
  });

  it.each([
    ['run', 'completed', ['/order 1', '/mail old', '/mail new']],
    ['skip', 'rejected', ['/order 1', '/mail old']],
  ])('asks about a call that an edit has changed: %s', async (to, kind, posted) => {
    const s = await refund({ script: `await post('order', 1); await post('mail', 'old')`, answer });
    await s.approve();
    s.bank.answer = () => undefined;
    writeFiles(s.root, { [SCRIPT]: s.source(`await post('order', 1); await post('mail', 'new')`) });
    expect((await s.settle('sessions.moveToCurrentVersion')).pending).toMatchObject({
      kind: 'repeat-effect',
      call: { args: { body: 'new' } },
      earlier: [{ args: { body: 'old' } }],
    });
    expect([(await s.decide(to)).kind, s.bank.posted]).toEqual([kind, posted]);
  });
});

it('pays what an approver corrected, and asks again when an event puts the old value back', async () => {
  const s = await refund({
    replies: (post) => [post('${{sum}}'), WAIT, post('${{sum}}')],
    files: { 'signalbox.toml': '[decisions."main.review"]\neditable = ["sum", "sum.txt"]' },
  });
  await s.decide('pay', { set: { sum: 12, 'sum.txt': '12' } });
  expect((await s.deliver('manual', { variables: { sum: 15 } })).pending).toMatchObject({ kind: 'reapproval' });
  expect(s.bank.posted).toEqual(['/pay 12']);
});
