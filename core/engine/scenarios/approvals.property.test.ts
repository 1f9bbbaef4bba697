import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, it, onTestFinished } from 'vitest';
import { loadSession } from '#core/adapters/journal/testing/stored.ts';
import { codeOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import { writeFiles } from '#core/testing/folders.ts';
import { fork } from '../inputs/fork.ts';
import { sessionsOf } from '../inputs/sessions.ts';
import { startBank } from '../testing/bank.ts';
import { choicesAt, filesOf, gatesOf, graphs } from '../testing/random-workflows.ts';
import { advance, calls, scenario, START, systemOf } from '../testing/scenario.ts';

const runs = { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 30), endOnFailure: true };
const CONTROLS = ['advance', 'reset', 'wait', 'raise'].map((name) => `archmax_${name}`);
const MAX_REPLIES_PER_INPUT = 5;

const among = (weights) =>
  fc.constantFrom(...Object.entries(weights).flatMap(([value, weight]) => Array(weight).fill(value)));
const several = (arbitrary, length) => fc.array(fc.noBias(arbitrary), { minLength: length, maxLength: length });
const stories = fc.record({
  graph: fc.noBias(graphs),
  isBillMounted: fc.boolean(),
  moves: several(among({ pay: 6, advance: 6, delegate: 1, say: 3, wait: 1, raise: 1, reset: 1 }), 23),
  fates: several(among({ ok: 9, refuse: 2, drop: 2, cancel: 2 }), 17),
  steps: several(
    fc.record({
      action: among({ goOn: 12, editBill: 2, editScripts: 2, message: 1, cancel: 1, fork: 1 }),
      pick: fc.nat(59),
      crashAt: fc.integer({ min: 2, max: 60 }),
    }),
    16,
  ),
});

/** Places an order and pays it under one id, made of the clock and of chance, and then says what it paid. */
const scriptFor = (url, billPath, version) => (state) => {
  const bill = billPath ? `await tools.readFile({ file_path: '${billPath}' })` : 'undefined';
  const paying = `const body = JSON.stringify({ id: Date.now() + '-' + Math.random(), version: ${version}, sum: args.variables.sum, bill: ${bill} });
    for (const path of ['order', 'pay']) await tools.httpRequest({ method: 'POST', url: '${url}/' + path, body });`;
  const reason = state.acts ? `'/pay ' + body` : `'Nothing to pay.'`;
  const [to] = state.targets;
  return `${state.acts ? paying : ''}\n${to ? `await tools.archmax_advance({ to: '${to}', reason: ${reason} })` : ''}`;
};

/** One story, played against the real runtime. All that it holds is what the people in it did and saw. */
class Play {
  /** The human states that were decided, or confirmed, since the turn opened or their data last changed. */
  covered = new Set();
  /** `<human state> <value>`, for each sum and bill that was approved there. */
  approved = new Set();
  /** The requests that a person allowed as repeats. */
  allowed = [];
  /** `<visit> <path>`, for each request of a script that took effect. */
  made = new Set();
  /** Something was edited or cancelled, so a step that runs again may differ. */
  wasDisturbed = false;
  decidedAt = new Map();
  violations = [];
  count = 0;

  constructor(world, story, slug) {
    Object.assign(this, { world, slug, session: slug, turns: { move: 0, fate: 0 } }, story);
    this.billPath = story.isBillMounted ? 'docs/bill.txt' : 'scratchpad/attachments/bill.txt';
    writeFiles(world.root, { 'docs/bill.txt': 'bill-0' });
    this.writeWorkflow();
  }

  get stored() {
    return loadSession(this.world.workspace, this.session);
  }

  get billFile() {
    return this.isBillMounted ? join(this.world.root, this.billPath) : this.world.path(this.billPath, this.session);
  }

  writeWorkflow() {
    const { bank, root } = this.world;
    const options = {
      grants: [bank.grant, 'archmax_workflow_main'],
      everywhere: [...CONTROLS, 'read_file'],
      evidence: [this.billPath],
      scriptOf: scriptFor(bank.url, this.billPath, ++this.count),
    };
    writeFiles(root, filesOf(this.graph, this.slug, options));
  }

  /** The agent's next reply. It sends again what it was told was interrupted, as a careless one would. */
  reply(request) {
    const slug = /Current state: (\w+)/.exec(systemOf(request))?.[1];
    if (!slug || this.stored.park || this.replies++ >= MAX_REPLIES_PER_INPUT) return 'Noted.';
    const move = this.moves[this.turns.move++ % this.moves.length];
    const { targets } = this.graph.find((state) => state.slug === slug);
    const body = this.resend ?? `{"id":"${this.slug}-${++this.count}","sum":"\${{sum}}"}`;
    if (move === 'pay') {
      this.resend = undefined;
      return calls('http_request', { method: 'POST', url: `${this.world.bank.url}/send`, body });
    }
    if (move === 'advance' && targets.length > 0) return advance(targets[this.turns.move % targets.length]);
    if (move === 'delegate') return calls('archmax_workflow_main', { sum: '${{sum}}' });
    if (move === 'say' || move === 'advance') return 'Done.';
    return calls(`archmax_${move}`, { reason: 'So be it.', ...(move === 'raise' && { code: 'no' }) });
  }

  /** Checks a request as it arrives at the bank, and gives its fate. */
  receive(line) {
    const [path, body] = [line.split(' ', 1)[0], line.slice(line.indexOf(' ') + 1)];
    const { state, visit, fork, children } = this.stored;
    const { posted } = this.world.bank;
    const must = (holds, rule) => holds || this.violations.push(`${rule}: ${line} in ${state}`);
    const isAllowed = this.allowed.includes(line);
    if (isAllowed) this.allowed.splice(this.allowed.indexOf(line), 1);

    const { sum, bill } = JSON.parse(body);
    for (const gate of gatesOf(this.graph, state)) {
      must(this.covered.has(gate), `no approval at ${gate}`);
      for (const value of [sum, bill])
        must(!value || this.approved.has(`${gate} ${value}`), `${gate} did not see ${value}`);
    }
    const place = `${visit.seq}/${children.size} ${path}`;
    must(isAllowed || !(posted.includes(line) || (path !== '/send' && this.made.has(place))), 'an effect twice');
    must(isAllowed || !fork || this.isOwnRetry, 'a fork did not ask');
    must(!this.inDoubt, 'a cancelled call was not asked about');
    must(path !== '/pay' || posted.includes(`/order ${body}`), 'paid under another id than was ordered');

    const fate = this.fates[this.turns.fate++ % this.fates.length];
    this.world.seen.add(fate);
    if (fate === 'refuse') return 400;
    this.made.add(place);
    if (fate !== 'cancel') return fate === 'drop' ? fate : undefined;
    [this.inDoubt, this.resend, this.crashAt] = [true, path === '/send' ? body : undefined, Infinity];
    this.wasDisturbed = true;
    this.cancelling = this.world.settle('sessions.cancel', { session: this.session });
    return 'hang';
  }

  /** Gives an input, and waits until the session has settled, been cancelled, or crashed. */
  async give(method, input = {}) {
    [this.replies, this.commits] = [0, 0];
    await this.world.settle(method, { session: this.session, ...input }).catch((error) => {
      if (!['storage', 'cancelled'].includes(codeOf(error))) throw error;
      this.world.seen.add(codeOf(error));
    });
    await this.cancelling;
    await sessionsOf(this.world.workspace).idle(this.session);
  }

  async goOn(pick) {
    const { status, park } = this.stored;
    if (status === 'running') return this.give('sessions.resume');
    if (status === 'awaiting_decision') return this.answer(park, pick);
    if (status === 'awaiting_input') {
      const variables = pick % 2 ? { sum: `sum-${++this.count}` } : {};
      if (variables.sum) this.covered.clear();
      return this.give('sessions.deliver', { trigger: 'event', variables });
    }
    const { retryable } = await this.world.call('sessions.summary', { session: this.session });
    if (!retryable || pick % 3 === 0) return this.send(pick % 2 ? { variables: {} } : {});
    this.world.seen.add('retry');
    return this.give('sessions.resume');
  }

  send(more) {
    this.covered.clear();
    this.unread = 0;
    const variables = { sum: `sum-${++this.count}` };
    return this.give('sessions.send', { workflow: this.slug, message: 'Go.', variables, ...more });
  }

  async answer(park, pick) {
    const { call, bank, seen } = this.world;
    const { id: request, kind, transitions } = park;
    const bill = readFileSync(this.billFile, 'utf8');
    const evidence = [{ path: this.billPath, hash: sha256(bill) }];
    const isChanged = 'evidence' in park && park.evidence[0].hash !== evidence[0].hash;
    if (isChanged || this.unread > 0) {
      await expect(call('inbox.decide', { request, choice: 1 })).rejects.toMatchObject({
        code: isChanged ? 'evidence-changed' : 'unread-message',
      });
      seen.add('stale');
    }
    seen.add(park.lapse ?? kind);

    const line = park.call?.args.url && `${new URL(park.call.args.url).pathname} ${park.call.args.body}`;
    let index = pick % 4 === 0 ? (pick / 4) % transitions.length : 0;
    if (kind === 'unknown-outcome') index = bank.posted.includes(line) ? 0 : 1;
    if (kind === 'reapproval' && isChanged) {
      await expect(call('inbox.decide', { request, choice: 1, evidence, messages: this.unread })).rejects.toThrow(
        'refuse',
      );
      index = 1;
    }
    const gate = kind === 'decision' ? park.state : this.decidedAt.get(park.decision);
    if (park.lapse) expect(this.covered, 'asked again for nothing').not.toContain(gate);
    if (kind === 'decision' || (kind === 'reapproval' && index === 0)) {
      const shown = line ? JSON.parse(park.call.args.body) : {};
      for (const value of [bill, this.stored.variables.get('sum').value, shown.sum, shown.bill])
        this.approved.add(`${gate} ${value}`);
      this.covered.add(gate);
      this.decidedAt.set(request, gate);
    }
    if (kind === 'repeat-effect' && park.earlier && !this.wasDisturbed)
      expect.fail(`A script that ran again made another call: ${line}`);
    if (kind === 'repeat-effect' && index === 0) this.allowed.push(line);
    // A call that a fork was allowed, and that never left, is still allowed.
    this.isOwnRetry = kind === 'unknown-outcome' && index === 1;
    if (park.earlier && kind === 'unknown-outcome') this.inDoubt = false;

    const [messages, steps] = [this.unread, this.stored.trail.length];
    this.unread = 0;
    await this.give('sessions.decide', { request, choice: index + 1, evidence, messages });
    const { decided } = await call('inbox.request', { request });
    if (kind !== 'decision') return expect(decided.choice).toEqual(transitions[index]);
    const choice = choicesAt(this.graph.find(({ slug }) => slug === gate))[index];
    expect(decided).toMatchObject({ choice, evidence });
    expect(this.stored.trail[steps]).toMatchObject({ kind: 'human', to: choice.to });
  }

  editBill() {
    this.wasDisturbed = true;
    writeFileSync(this.billFile, `bill-${++this.count}`);
    this.covered.clear();
  }

  async editScripts() {
    this.wasDisturbed = true;
    this.writeWorkflow();
    if (this.stored.park) await this.give('sessions.moveToCurrentVersion');
    // The question that it was is gone if the step now comes to another.
    this.unread = this.stored.lateMessages.length;
  }

  async message() {
    if (this.stored.status !== 'awaiting_decision') return;
    this.unread++;
    await this.give('sessions.send', { workflow: this.slug, message: 'Cancel that.' });
  }

  async cancel() {
    this.wasDisturbed = true;
    if (!this.stored.ending) await this.give('sessions.cancel');
  }

  async fork(pick) {
    const seq = 1 + (pick % this.stored.seq);
    const { session, covered, inDoubt } = this;
    const refusal = await this.world.forkAt(session, seq, (id) => {
      Object.assign(this, { session: id, covered: new Set(), inDoubt: false, allowed: [], replies: 0, commits: 0 });
    });
    if (refusal) Object.assign(this, { session, covered, inDoubt });
    else this.unread = this.stored.lateMessages.length;
  }

  async run() {
    this.crashAt = Infinity;
    await this.send({ files: { bill: { name: 'bill.txt', base64: btoa('bill-0') } } });
    for (const { action, pick, crashAt } of this.steps) {
      this.crashAt = crashAt;
      await this[action](pick);
      expect(this.violations).toEqual([]);
      const claimed = this.stored.trail.flatMap(({ reason = '' }) => (reason.startsWith('/pay') ? reason : []));
      expect(this.world.bank.posted, 'logged as sent').toEqual(expect.arrayContaining(claimed));
    }
  }
}

it('does what was approved, once, whatever the workflow and whatever befalls it', { timeout: 3_600_000 }, async () => {
  let play;
  const bank = await startBank((line) => play.receive(line));
  const child = { ...START, type: 'code', script: 'scripts/pay.js', tools: { allow: [bank.grant] } };
  const s = await scenario({ states: { child } }, (request) => play.reply(request), {
    files: {
      'signalbox.toml': '[mounts.docs]\npath = "docs"\ngoverned = false',
      'docs/bill.txt': '',
      'workflows/main/scripts/pay.js': scriptFor(bank.url, undefined, 0)({ acts: true, targets: [] }),
    },
  });
  const forkAt = async (session, seq, onSession) => {
    try {
      const { sessionId, outcome } = await fork(s.workspace, { session, seq, onSession });
      await outcome.catch(() => {});
      await play.cancelling;
      await sessionsOf(s.workspace).idle(sessionId);
    } catch (error) {
      if (codeOf(error) !== 'cannot-fork') throw error;
      return error;
    }
  };
  const world = { ...s, bank, forkAt, seen: new Set() };

  // The runner dies on one side of a commit, and all that it held is lost. The input's own commit always goes through.
  const crash = ({ name, pending }) => {
    if (name === 'evidence-read' || ++play.commits !== play.crashAt + 1) return;
    pending.push(Promise.reject(new SignalboxError('storage', 'The power failed.')));
  };
  subscribe('signalbox:fault-point', crash);
  onTestFinished(() => unsubscribe('signalbox:fault-point', crash));

  let played = 0;
  await fc.assert(
    fc.asyncProperty(stories, (story) => {
      s.model.requests.length = bank.posted.length = 0;
      play = new Play(world, story, `w${++played}`);
      return play.run();
    }),
    runs,
  );
  // The stories are worth nothing unless they come to each of these.
  expect([...world.seen]).toEqual(
    expect.arrayContaining(
      'decision turn evidence reapproval unknown-outcome repeat-effect retry stale storage cancel drop'.split(' '),
    ),
  );
});
