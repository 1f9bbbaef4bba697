import fc from 'fast-check';
import { expect, it, vi } from 'vitest';
import { fold } from '#core/domain/session/fold.ts';
import { Session } from '#core/domain/session/session.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import { breaksIn } from '../chain.ts';
import { nextCommit } from '../commits.ts';

const created = (more) => ({
  type: 'session.created',
  workflow: 'main',
  origin: 'app',
  replies: { kind: 'provider' },
  ...more,
});
const OPENED = { type: 'turn.opened', trigger: 'manual', state: 'work' };
const ENDED = { type: 'turn.ended', status: 'completed' };
const said = (text) => ({ type: 'message.added', role: 'user', text });
const parked = (id) => ({
  type: 'park.opened',
  park: { kind: 'decision', id, session: 's', state: 'work', transitions: [] },
});
const answered = (request, evidence) => ({
  type: 'park.answered',
  request,
  answer: { to: 'end', by: 'Ana', evidence },
});
const spent = (costUsd) => ({
  type: 'model.replied',
  purpose: 'rubric',
  key: 'k',
  message: { text: '' },
  usage: { costUsd },
});
const blobsOf = (...contents) => new Map(contents.map((content) => [sha256(content), Buffer.from(content)]));
const TAKE = { lease: 'take' };

async function start(journal, id, events = [], more = {}) {
  const session = new Session(id);
  const lease = await journal.append([{ ...nextCommit(session, [created(), OPENED, ...events]), ...more }], TAKE);
  return { session, lease };
}

const read = async (journal, id) => fold(id, await journal.entries(id));
const add = async (journal, id, events, options = TAKE) =>
  journal.append([nextCommit(await read(journal, id), events)], options);
const idsOf = (summaries) => summaries.map(({ sessionId }) => sessionId);
const refusal = (promise) =>
  promise.then(
    () => 'accepted',
    ({ code }) => code,
  );

/**
 * What every journal must do. `makeStore` makes an empty one, and gives a function that connects to it as one more
 * process would: `{ journal, close }`.
 */
export function contractSuite(makeStore) {
  const connected = async () => (await (await makeStore())()).journal;
  async function rivals() {
    const connect = await makeStore();
    const [first, second] = [await connect(), await connect()];
    return [first.journal, second.journal, first.close];
  }

  it('counts each session once, as it last stopped, and not after it is deleted', async () => {
    const journal = await connected();
    await start(journal, 'a', [spent(1), ENDED]);
    await start(journal, 'b', [spent(2), parked('r')]);
    await add(journal, 'b', [answered('r'), spent(4), ENDED]);
    const period = { workflow: 'main' };
    expect((await journal.statistics(period)).total).toMatchObject({ sessions: 2, completed: 2, costUsd: 7 });
    expect(await journal.sessionsBehind({ ...period, state: 'work', figure: 'costUsd' }, 1)).toMatchObject({
      count: 2,
      sessions: [{ sessionId: 'b', amount: 6 }],
    });
    await Array.fromAsync(journal.delete({ ids: ['b'] }));
    expect((await journal.statistics(period)).total).toMatchObject({ sessions: 1, costUsd: 1 });
  });

  it('gives back what was appended, whatever its texts hold', async () => {
    const journal = await connected();
    const text = fc
      .tuple(fc.string({ unit: 'binary' }), fc.constantFrom('', '\ud800', '\0'), fc.constantFrom(1, 3000))
      .map(([a, b, times]) => (a + b).repeat(times));
    const { session, lease } = await start(journal, 's');
    const appended = fc
      .sample(fc.tuple(text, text), { seed: 3, numRuns: 60 })
      .map(([a, b]) => [
        { type: 'variables.set', values: { list: [a, { [b.slice(0, 9)]: a }] }, locked: [], by: 'host' },
        said(b),
      ]);
    for (const events of appended) await journal.append([nextCommit(session, events)], { lease });
    expect((await journal.entries('s', { after: 1 })).map(({ events }) => events)).toEqual(appended);
    expect(await read(journal, 's')).toEqual(session);
  });

  it('gives a range of entries, clips long texts when asked, and names an unknown session', async () => {
    const journal = await connected();
    await start(journal, 's');
    for (const text of ['x'.repeat(5000), 'last']) await add(journal, 's', [said(text)]);
    expect(await journal.entries('s', { after: 1, upTo: 2, clip: true })).toMatchObject([
      { seq: 2, clipped: true, events: [{ text: `${'x'.repeat(400)}…` }] },
    ]);
    expect([await refusal(journal.entries('other')), await journal.session('other')]).toEqual([
      'unknown-session',
      undefined,
    ]);
  });

  it.each([10, 2_500_000])('keeps content of %i bytes, and gives any part of it', async (bytes) => {
    const journal = await connected();
    const content = Buffer.alloc(bytes, 'abcdefg');
    const hash = sha256(content);
    await start(journal, 's', [], { blobs: blobsOf(content) });
    expect([sha256(await journal.blob(hash)), await journal.heldBy(['s'])]).toEqual([hash, [hash]]);
    const offset = Math.min(bytes - 7, 2 ** 20 - 3);
    expect(await journal.blob(hash, { offset, length: 6 })).toEqual(content.subarray(offset, offset + 6));
    expect(await refusal(journal.blob(sha256('other')))).toBe('storage');
  });

  it('keeps what versions of a content share for as long as one needs it, and takes a deleted one again', async () => {
    const [a, b] = await rivals();
    const first = Array.from({ length: 6000 }, (_, line) => sha256(`${line}`)).join('\n');
    const contents = [first, `${first.slice(0, 9000)}edit${first.slice(9000)}`, 'small', ''];
    const keep = (journal, id, kept) => start(journal, id, [ENDED], { blobs: blobsOf(...kept) });
    const readAll = (kept) =>
      Promise.all(kept.map(async (content) => String(await b.blob(sha256(content))) === content));
    await Promise.all([keep(a, 'all', contents), keep(b, 'one', [contents[1]])]);
    await Array.fromAsync(b.delete({ ids: ['all'] }));
    expect([await readAll([contents[1]]), await refusal(a.blob(sha256(first)))]).toEqual([[true], 'storage']);
    await keep(a, 'again', contents);
    expect(await readAll(contents)).not.toContain(false);
  });

  it('takes one of two appends at the same step', async () => {
    const [a, b] = await rivals();
    await start(a, 's', [ENDED]);
    const commits = [nextCommit(await read(a, 's'), [said('a')]), nextCommit(await read(b, 's'), [said('b')])];
    const results = await Promise.all([a, b].map((journal, index) => refusal(journal.append([commits[index]], TAKE))));
    expect([new Set(results), (await a.session('s')).seq]).toEqual([new Set(['accepted', 'conflict']), 2]);
  });

  it('leaves no entry, list row or request of an append that is refused', async () => {
    const journal = await connected();
    const { session, lease } = await start(journal, 's');
    const before = await journal.session('s');
    const stale = Object.assign(new Session('s~1'), { seq: 5 });
    const commits = [nextCommit(session, [parked('r')]), nextCommit(stale, [said('a')])];
    expect(await refusal(journal.append(commits, { lease }))).toBe('conflict');
    expect([await journal.session('s'), await journal.openRequests()]).toEqual([before, []]);
  });

  it('keeps a running session for its holder, until that ends', async () => {
    const [a, b, closeA] = await rivals();
    await start(a, 's');
    expect([await refusal(add(b, 's', [said('b')])), await b.interrupted()]).toEqual(['session-busy', []]);
    await closeA();
    expect([await b.interrupted(), await refusal(add(b, 's', [said('b')])), await b.interrupted()]).toEqual([
      ['s'],
      'accepted',
      [],
    ]);
  });

  it.each([
    ['seized', (_a, b) => add(b, 's', [ENDED], { lease: 'seize' })],
    ['released', (a, _b, lease) => a.release('s', lease)],
  ])('refuses the epoch of a lease that was %s, for descendants too', async (_, end) => {
    const [a, b] = await rivals();
    const { lease } = await start(a, 's');
    await a.append([nextCommit(new Session('s~1'), [created({ parent: 's' }), OPENED])], { lease });
    await end(a, b, lease);
    for (const id of ['s', 's~1']) expect(await refusal(add(a, id, [said('late')], { lease }))).toBe('conflict');
  });

  it('leaves a lease alone when an earlier epoch is released', async () => {
    const [a, b] = await rivals();
    const { lease } = await start(a, 's');
    const next = await add(b, 's', [said('b')], { lease: 'seize' });
    await a.release('s', lease);
    expect([await a.interrupted(), await add(b, 's', [ENDED], { lease: next })]).toEqual([[], next]);
  });

  it('lists sessions by filter, each with a folder of its own', async () => {
    const journal = await connected();
    await start(journal, 'Job', [ENDED]);
    const { lease } = await start(journal, 'job', [spent(1)]);
    await journal.append([nextCommit(new Session('job~1'), [created({ parent: 'job' }), spent(2)])], { lease });
    await start(journal, 'trial', [created({ origin: 'case', workflow: 'other' })]);
    const filters = [
      {},
      { limit: 1 },
      { children: true, search: '~' },
      { statuses: ['completed'] },
      { cases: true, workflow: 'other' },
    ];
    const lists = await Promise.all(filters.map(async (filter) => idsOf(await journal.list(filter))));
    expect(lists).toEqual([['job', 'Job'], ['job'], ['job~1'], ['Job'], ['trial']]);
    expect((await journal.session('job')).folder.toLowerCase()).not.toBe(
      (await journal.session('Job')).folder.toLowerCase(),
    );
    expect([await journal.costOfTree('job'), await journal.lastStartedInApp('main')]).toEqual([3, 'job']);
    expect((await journal.spendingSince(0)).find(({ workflow }) => workflow === 'main')).toMatchObject({
      sessions: 2,
      costUsd: 3,
    });
  });

  it('counts roots by status, and finds those that a fault stopped with nobody there', async () => {
    const journal = await connected();
    const failed = { ...ENDED, status: 'failed', code: 'turn-error' };
    await start(journal, 'watched', [failed]);
    await start(journal, 'unwatched', [created({ origin: 'webhook' }), failed]);
    expect(idsOf(await journal.stopped())).toEqual(['unwatched']);
    expect(await journal.counts()).toEqual([{ status: 'failed', count: 2 }]);
  });

  it('finds the sessions that wait until a time, for as long as they do', async () => {
    const journal = await connected();
    const waits = (id, resumeAt) => ({ type: 'park.opened', park: { kind: 'input', id, state: 'work', resumeAt } });
    const [soon, late] = ['2030-01-01T00:00:00.000Z', '2030-01-01T00:00:00.001Z'];
    await start(journal, 'soon', [waits('a', soon)]);
    await start(journal, 'late', [waits('b', late)]);
    await start(journal, 'untimed', [waits('c')]);
    await start(journal, 'trial', [created({ origin: 'case' }), waits('d', soon)]);
    expect(idsOf(await journal.timed(Date.parse(soon)))).toEqual(['soon']);
    await add(journal, 'soon', [answered('a'), ENDED]);
    expect(idsOf(await journal.timed())).toEqual(['late']);
  });

  it('commits the appends that come together, all but one that is refused', async () => {
    const journal = await connected();
    await start(journal, 'taken');
    const tries = ['a', 'taken', 'b'].map((id) => refusal(start(journal, id, [said(`Hello, ${id}`)])));
    expect(await Promise.all(tries)).toEqual(['accepted', 'conflict', 'accepted']);
    expect(idsOf(await journal.list({ search: 'hello' })).sort()).toEqual(['a', 'b']);
  });

  it('keeps in its ledger what deleted sessions spent, and calls that were no session’s', async () => {
    const journal = await connected();
    await start(journal, 's', [spent(1), spent(undefined), ENDED]);
    await Array.fromAsync(journal.delete({ ids: ['s'] }));
    await journal.charge('main', { costUsd: 2, unpriced: 0 });
    expect(await journal.spendingSince(0)).toMatchObject([{ workflow: 'main', sessions: 1, costUsd: 3, unpriced: 1 }]);
    expect(await journal.spendingSince(Date.now() + 2 * 86_400_000)).toEqual([]);
  });

  it('keeps decisions and their evidence when their session is deleted, and nothing else', async () => {
    const journal = await connected();
    await start(journal, 's', [parked('first')], { blobs: blobsOf('evidence', 'notes') });
    expect(await journal.openRequests()).toMatchObject([{ session: 's', park: { id: 'first' } }]);
    expect(await journal.deletable({})).toEqual([]);
    await add(journal, 's', [answered('first', [{ path: 'a', hash: sha256('evidence') }]), parked('second')]);
    await add(journal, 's', [answered('second'), parked('unanswered')]);
    await add(journal, 's', [ENDED]);
    expect((await Array.fromAsync(journal.delete({ ids: ['s'] }))).flat()).toMatchObject([{ id: 's', folder: 's' }]);
    const records = await Array.fromAsync(journal.answeredRequests('s'));
    expect([records.map(({ park }) => park.id), await journal.openRequests()]).toEqual([['second', 'first'], []]);
    const [{ seq: _seq, hash: _hash, stored: _stored, ...statement }] = await journal.history();
    await journal.addToHistory([statement, { ...statement, id: 'elsewhere' }]);
    const { links, stored } = await journal.auditHistory();
    expect([links.map(({ id }) => id), breaksIn(links)]).toEqual([['first', 'second', 'elsewhere'], []]);
    expect(stored).toEqual({ first: links[0].stored, second: links[1].stored });
    expect([await journal.request('first'), (await journal.size()).sessions]).toEqual([records[1], 0]);
    expect(await Promise.all(['evidence', 'notes'].map((text) => refusal(journal.blob(sha256(text)))))).toEqual([
      'accepted',
      'storage',
    ]);
  });

  it('makes a copy that outlives its original, and none of one that is gone', async () => {
    const journal = await connected();
    await start(journal, 's', [ENDED], { blobs: blobsOf('notes') });
    const entries = await journal.entries('s');
    await add(journal, 's', [said('later')]);
    const copy = (id) => journal.append([{ ...nextCommit(fold(id, entries), [said('own')]), copyOf: 's' }], TAKE);
    await copy('fork');
    await Array.fromAsync(journal.delete({ ids: ['s'] }));
    expect((await read(journal, 'fork')).messages.map(({ text }) => text)).toEqual(['own']);
    expect([String(await journal.blob(sha256('notes'))), await refusal(copy('late'))]).toEqual([
      'notes',
      'unknown-session',
    ]);
  });

  it('keeps several requests open, each in its place, and decides only the one that is not among the others', async () => {
    const journal = await connected();
    const { session, lease } = await start(journal, 's');
    const [a, b, c] = ['a', 'b', 'c'].map((id) => parked(id).park);
    const change = async (inbox) => {
      await journal.append([{ ...nextCommit(session, [said('x')]), inbox }], { lease });
      return (await journal.openRequests()).map(({ park }) => park.id);
    };
    expect(await change({ opened: b, others: [a] })).toEqual(['b', 'a']);
    expect(await change({ opened: a, others: [c, b] })).toEqual(['b', 'a', 'c']);
    expect(await change({ decided: { to: 'end' }, others: [c, b] })).toEqual(['b', 'c']);
    expect(await change({ opened: c })).toEqual(['c']);
    expect((await journal.history()).map(({ id }) => id)).toEqual(['a']);
    expect([(await journal.request('a')).answer, await journal.request('b')]).toEqual([{ to: 'end' }, undefined]);
  });

  it('keeps one chain of decisions that are made at once, whatever their texts hold', async () => {
    const [a, b] = await rivals();
    const odd = 'nul \0, half \ud800, \\u0000 \'"';
    const decide = async (journal, id) => {
      const { session } = await start(journal, id);
      const commit = nextCommit(session, [parked(id)]);
      await journal.append([{ ...commit, summary: { ...commit.summary, title: odd } }], TAKE);
      await add(journal, id, [{ ...answered(id), answer: { to: 'end', comment: odd } }, ENDED]);
    };
    await Promise.all([a, b, a, b, a, b].map((journal, index) => decide(journal, `s${index}`)));
    const { links, stored } = await a.auditHistory();
    expect([links.length, breaksIn(links)]).toEqual([6, []]);
    expect(stored).toEqual(Object.fromEntries(links.map((link) => [link.id, link.stored])));
    expect(await b.request('s0')).toMatchObject({
      sessionTitle: expect.stringContaining('nul \0'),
      answer: { comment: odd },
    });
    expect(await Array.fromAsync(b.answeredRequests(undefined, { search: 'HALF s3' }))).toMatchObject([
      { session: 's3' },
    ]);
  });

  it('takes the longest id, makes a session once, and finds nothing under an id that none can have', async () => {
    const [a, b] = await rivals();
    const id = String.fromCodePoint(...fc.sample(fc.integer({ min: 0x4e00, max: 0x9fff }), { seed: 1, numRuns: 1000 }));
    const results = await Promise.all([a, b].map((journal) => refusal(start(journal, id, [parked('r')]))));
    expect([new Set(results), idsOf(await a.list())]).toEqual([new Set(['accepted', 'conflict']), [id]]);
    expect([await a.session('\0'), await a.request('\0'), await a.list({ workflow: '\0' })]).toEqual([
      undefined,
      undefined,
      [],
    ]);
    expect(await refusal(a.blob('no hash'))).toBe('storage');
  });

  it('finds sessions by their names, and by the beginnings of what was said, in their copies too', async () => {
    const journal = await connected();
    await start(journal, 'first', [said('!'), said('Die Straße nach 東京都, e-mail'), ENDED]);
    await start(journal, 'second', [said('京都 mail e'), ENDED]);
    const copy = nextCommit(fold('third', await journal.entries('first')), [said('own')]);
    await journal.append([{ ...copy, copyOf: 'first' }], TAKE);
    const found = async (search) => idsOf(await journal.list({ search, workflowTitles: { main: 'Refunds' } })).sort();
    const both = ['first', 'third'];
    expect(
      await Promise.all(['STRASS', 'rasse', '東京', 'e-ma', 'econ mail', 'own die', "'\\:*&\0"].map(found)),
    ).toEqual([both, [], both, both, ['second'], ['third'], []]);
    expect(await found('fund')).toHaveLength(3);
  });

  it('keeps a session whose sub-workflows a fork needs, until the fork goes too', async () => {
    const journal = await connected();
    const { session, lease } = await start(journal, 's', [{ type: 'child.started', child: 's~1', workflow: 'sub' }]);
    const child = nextCommit(new Session('s~1'), [created({ parent: 's' }), OPENED, ENDED]);
    await journal.append([child, nextCommit(session, [ENDED])], { lease });
    const copy = nextCommit(fold('fork', await journal.entries('s')), [said('own')]);
    await journal.append([{ ...copy, summary: { ...copy.summary, forkedFrom: 's' }, copyOf: 's' }], TAKE);
    expect([await journal.deletable({ ids: ['s'] }), await journal.deletable({ before: 1 })]).toEqual([[], []]);
    const deleted = (await Array.fromAsync(journal.delete({ workflow: 'main' }))).flat();
    expect([deleted.map(({ id }) => id).sort(), await journal.counts()]).toEqual([['fork', 's', 's~1'], []]);
  });

  it("tells of another process's append", async () => {
    const [a, b] = await rivals();
    await start(a, 's');
    const listener = vi.fn();
    a.onOthersChange(listener);
    await start(b, 'other');
    await expect.poll(() => listener).toHaveBeenCalled();
  });
}
