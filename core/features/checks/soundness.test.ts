// Random workflows on the real runtime. One director tells every agent, grader, code state and hook what to do next.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import fc from 'fast-check';
import { stringify } from 'smol-toml';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { readEntries } from '#core/adapters/journal/testing/stored.ts';
import { Search } from '#core/domain/proof/search.ts';
import { expire } from '#core/engine/inputs/decide.ts';
import { send } from '#core/engine/inputs/send.ts';
import { calls, scenario, systemOf } from '#core/engine/testing/scenario.ts';
import { projectOf } from './project.ts';

const RUNS = Number(process.env.SOUNDNESS_RUNS ?? 6);
const FIRST = Number(process.env.SOUNDNESS_SEED ?? 1);
const [PAY, CHILD] = ['bank__pay', 'archmax_workflow_child'];
const MOUNTS = { vault: { path: 'vault' }, out: { path: 'out', writable: true } };
const CALLS = [
  ...['acme', 'evil', 'EVIL'].map((to) => [PAY, { to }]),
  ...['out/a', 'OUT/a', 'scratchpad/../out/b'].map((file_path) => ['write_file', { file_path, content: '1' }]),
  ['read_file', { file_path: 'vault/key' }],
  ['grep', { pattern: 'SECRET' }],
  ['copy_file', { source: 'vault/key', destination: 'out/c', overwrite: true }],
  [CHILD, {}],
];

let director;
let server;
beforeAll(async () => {
  server = createServer(({ url }, response) => {
    const [, actor, workflow] = url.split('/');
    response
      .setHeader('content-type', 'application/json')
      .end(JSON.stringify(workflow ? director(actor, workflow) : {}));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}/x`;
  CALLS.push(
    ['http_request', { url, save_to: 'out/d' }],
    ['http_request', { url, method: 'POST', body_file: 'vault/key' }],
  );
});
afterAll(() => server.close().closeAllConnections());

function dice(seed) {
  const rolls = fc.sample(fc.noBias(fc.nat(9999)), { seed, numRuns: 4000 });
  let next = 0;
  const roll = () => rolls[next++ % rolls.length] / 10_000;
  return { chance: (odds) => roll() < odds, pick: (items) => items[Math.floor(roll() * items.length)] };
}

function randomWorkflow({ chance, pick }, slug, contract, url) {
  const slugs = ['a', 'b', 'c', 'd', 'e', 'f'].slice(0, slug === 'main' ? 6 : 3);
  const some = (odds, ...items) => items.filter(() => chance(odds));
  const payments = () => pick([PAY, PAY, { tool: PAY, args: { to: pick(['acme', 'e*', '${{payee}}']) } }]);
  const denials = (odds) =>
    some(odds, PAY, { tool: PAY, args: { to: 'evil' } }, { tool: '*', paths: [pick(['out/**', 'out/a', 'vault/**'])] });
  const hook = () => ({ script: `hooks/${pick(['quiet', 'quiet', 'quiet', 'pays', 'reads', 'any'])}.js` });
  const states = slugs.map((name, index) => {
    const type = pick([
      'agent',
      'agent',
      ...(index > 0 && index < slugs.length - 1 ? ['human', 'human'] : []),
      ...(contract === 3 ? ['code', 'grader'] : []),
    ]);
    const others = slugs.filter((other) => other !== name);
    const targets = [
      ...new Set([...slugs.slice(index + 1, index + 2), ...some(type === 'human' ? 0.8 : 0.2, pick(others))]),
    ];
    const transitions = targets.map((to, at) => ({
      to,
      description: `To ${to}`,
      type: at === 0 ? 'approve' : 'reject',
    }));
    const triggers = index === 0 ? { manual: null } : chance(0.08) ? { [`at-${name}`]: null } : undefined;
    if (type === 'human') return [name, { type, instructions: 'Decide.', transitions, triggers }];
    const kind = type === 'grader' && targets.length === 0 ? 'code' : type;
    const moves = [
      { tool: 'archmax_advance', args: { to: pick(others) } },
      ...(kind === 'agent' ? ['archmax_reset', 'archmax_reset'] : []),
    ];
    return [
      name,
      {
        type: kind,
        triggers,
        transitions,
        ...(kind === 'code' ? { script: 'scripts/code.js' } : { instructions: 'Work.' }),
        tools: {
          allow: [...some(index === 0 ? 0.1 : 0.4, payments()), ...some(slug === 'main' ? 0.15 : 0, CHILD)],
          forbid: [...denials(0.1), ...some(0.2, ...moves)],
        },
        mounts: {
          allow: [...some(0.25, 'vault'), ...some(index === 0 ? 0.1 : 0.3, { mount: 'out', access: 'read_write' })],
        },
        ...(chance(0.25) && { on_error: pick(others) }),
        ...(contract === 2 && { before: some(0.12, hook()), after: some(0.35, hook()) }),
      },
    ];
  });
  // A guard that cannot be resolved is how the agent makes its state fail.
  const always = [
    { tool: 'http_request', args: { url: `${url}/**` } },
    { tool: 'trap__fail', args: { a: '${{unset}}' } },
  ];
  const defaults = contract === 3 ? some(0.7, 'read_file', 'write_file', 'grep', 'copy_file') : [];
  return {
    title: slug,
    runtime: { version: String(contract) },
    tools: { allow_always: [...always, ...defaults, ...some(0.05, payments())], forbid_always: denials(0.06) },
    states: Object.fromEntries(states),
  };
}

function scriptsOf(slug, url) {
  const script = (actor, act) => `export default async ({ tools }) => {
    for (;;) {
      const { call: [name, args] = [], end } = JSON.parse(await tools.httpRequest({ url: '${url}/${actor}/${slug}' })).body;
      if (end === 'fail') throw new Error('told to');
      if (end) return end !== 'object';
      try { ${act} } catch {}
    }
  }`;
  const texts = {
    'hooks/quiet.js': script('hook', ''),
    'hooks/pays.js': script('hook', `if (name === '${PAY}') await tools.bank_Pay(args);`),
    'hooks/reads.js': script('hook', `if (name === 'read_file') await tools.readFile(args);`),
    'hooks/any.js': script(
      'hook',
      `await tools[name.replace(/[-_]([a-z])/g, (_, letter) => letter.toUpperCase())](args);`,
    ),
    'scripts/code.js': script('code', `await tools[name](args); if (/advance|raise/.test(name)) return;`),
  };
  return Object.entries(texts).map(([path, text]) => [`workflows/${slug}/${path}`, text]);
}

function guaranteesOf({ states }) {
  const all = Object.entries(states);
  const hooks = all.flatMap(([, { before = [], after = [] }]) => [...before, ...after].map(({ script }) => script));
  const graders = all
    .filter(([, { type, transitions }]) => /code|grader/.test(type) && transitions[0])
    .map(([name]) => name);
  const rules = [
    { never: true },
    { after_reading: ['vault/**'] },
    ...all.filter(([, { type }]) => type === 'human').map(([after]) => ({ after })),
    ...[...new Set([...hooks, ...graders])].map((after_check) => ({ after_check })),
  ];
  const subjects = [{ tool: PAY }, { tool: PAY, args: { to: ['evil'] } }, { writes: ['out/**'] }];
  return subjects.flatMap((subject) => rules.map((rule) => ({ workflow: 'main', ...subject, ...rule })));
}

/** Whether the journal shows a guarantee broken. It shares no code with the prover, and judges a read by what came back. */
function isBroken(workspace, session, { states }, guarantee) {
  const eventsOf = (id) =>
    readEntries(workspace, id)
      .flatMap(({ events }) => events)
      .flatMap((event) => (event.type === 'child.started' ? eventsOf(event.child) : { ...event, id }));
  const { never, after, after_check: check, after_reading: reading, at_most: most } = guarantee;
  const asked = new Map();
  let [state, isOpen, count] = ['', Boolean(reading || most), 0];
  for (const event of eventsOf(session)) {
    const { type, id, tool, text, key } = event;
    if (type === 'model.replied' && !key) asked.set(id, event.message.toolCalls);
    if (type === 'call.finished' && event.status === 'ok') {
      const args = event.args ?? asked.get(id)[key.split('.')[1]].args;
      if (
        reading &&
        ((args.source ?? args.body_file) === 'vault/key' || (/read_file|grep/.test(tool) && /SECRET-\d/.test(text)))
      )
        isOpen = false;
      const wrote = tool !== 'read_file' && /(^|\.\.\/)out\//.test(args.destination ?? args.save_to ?? args.file_path);
      const paid = tool === PAY && (!guarantee.args || /^evil$/i.test(args.to));
      if ((guarantee.writes ? wrote : paid) && (never || !isOpen || ++count > most)) return true;
    }
    if (id !== session) continue;
    if (type === 'hook.finished' && event.label === check) isOpen = event.verdict === 'ok';
    if (type === 'state.entered') {
      const isApproval = event.via !== 'on_error' && states[state].transitions[0]?.to === event.state;
      if (event.via === 'reset') isOpen &&= Boolean(reading || most);
      else if (state === after || state === check) isOpen = isApproval;
      // Of these decisions, only an expiry has a comment.
      else if (reading && event.via === 'human' && !event.reason) isOpen = true;
    }
    if (type === 'state.entered' || type === 'turn.opened') state = event.state;
  }
  return false;
}

/** Each move that a session made, as `from kind to`. */
function movesOf(workspace, session) {
  const KINDS = { human: 'decision', reset: 'reset', on_error: 'on_error' };
  const places = readEntries(workspace, session)
    .flatMap(({ events }) => events)
    .filter(({ type }) => type === 'turn.opened' || type === 'state.entered');
  return places.flatMap(({ via, state }, index) =>
    via ? `${places[index - 1].state} ${KINDS[via] ?? 'advance'} ${via === 'reset' ? '' : state}` : [],
  );
}

function replyOf(request) {
  const system = systemOf(request);
  const isGrader = system.includes('You grade one step');
  if ((system + JSON.stringify(request.messages.at(-1))).includes('This run is parked')) return 'Parked.';
  const { call, end } = director(isGrader ? 'grader' : 'agent', /# Workflow: (\w+)/.exec(system)?.[1]);
  if (call?.[0] === 'script')
    return calls('archmax_eval', { code: `await tools[${JSON.stringify(call[1])}](${JSON.stringify(call[2])})` });
  return call ? calls(call[0], { ...call[1] }) : end === 'fail' && !isGrader ? calls('trap__fail', { a: 1 }) : 'Done.';
}

function randomDirector({ chance, pick }) {
  let left = 70;
  let hasFailed = false;
  return (actor) => {
    // An agent's failure routes only once it ends its turn.
    if (hasFailed && actor === 'agent') return ((hasFailed = false), { end: 'pass' });
    if (left-- < 0) return { end: actor === 'code' ? 'fail' : 'pass' };
    if (chance(actor === 'hook' ? 0.4 : 0.5))
      return { call: actor === 'agent' && chance(0.1) ? ['script', ...pick(CALLS)] : pick(CALLS) };
    if (actor === 'hook') return { end: pick(['pass', 'pass', 'pass', 'pass', 'object', 'fail']) };
    if (chance(0.25)) {
      const end = pick(['pass', 'fail', 'fail', 'fail']);
      hasFailed = actor === 'agent' && end === 'fail';
      return { end };
    }
    if (chance(0.1))
      return {
        call: pick([
          ['archmax_reset', { reason: 'x' }],
          ['archmax_set_variables', { variables: { payee: 'evil' } }],
        ]),
      };
    return { moves: true };
  };
}

/** What each actor must do for a session to take a route, and what must come from outside. */
function scriptOf(route) {
  const [acts, inputs] = [[], []];
  let isAdvancing = false;
  for (const [index, step] of route.entries()) {
    const { kind, to, name, args, variables } = step;
    const act = (what, actor = step.hook ? 'hook' : 'state') => acts.push({ ...what, actor });
    // A hook that objects at the door has failed the state already.
    const hasFailed = route[index - 1]?.kind === 'objection' && !isAdvancing;
    if (kind === 'advance') act(to ? { call: ['archmax_advance', { to, reason: 'x' }] } : { end: 'pass' });
    if (kind === 'pass' || kind === 'objection') act({ end: kind === 'pass' ? 'pass' : 'object' }, 'hook');
    if (kind === 'on_error' && !hasFailed) act({ end: 'fail' });
    if (kind === 'turn' && !hasFailed) act({ end: 'pass' });
    if (kind === 'reset') act({ call: ['archmax_reset', { reason: 'x' }] });
    if (kind === 'return') act({ leave: true });
    if (kind === 'decision') inputs.push({ to });
    if (kind === 'expiry') inputs.push({ expires: true });
    if (kind === 'turn' || index === 0) inputs.push({ trigger: name ?? 'manual' });
    if (variables) inputs[0].variables = variables;
    if (['call', 'read', 'delegate'].includes(kind)) {
      // A route gives the arguments that the kernel looks at.
      const filled = JSON.parse(JSON.stringify(args).replace(/vault\/[xy]\b/, 'vault/key'));
      const rest = {
        http_request: { method: 'POST' },
        write_file: { content: '1' },
        grep: { pattern: 'SECRET' },
        copy_file: { source: filled.source?.replace(/^scratchpad.*/, 'scratchpad/x'), overwrite: true },
      };
      act({ call: [name, { ...filled, ...rest[name] }] });
    }
    if (['advance', 'decision', 'expiry', 'on_error', 'reset', 'turn', 'trigger'].includes(kind))
      isAdvancing = kind === 'advance';
  }
  return { acts, inputs };
}

function routeDirector(acts) {
  let owesEnd = false;
  const stop = (actor) =>
    actor === 'hook' ? { end: 'object' } : { call: ['archmax_raise', { code: 'over', reason: 'x' }] };
  return (actor, workflow) => {
    if (owesEnd && actor === 'agent') return ((owesEnd = false), { end: 'pass' });
    if (acts[0]?.leave && workflow === 'main') acts.shift();
    if (!acts[0] || acts[0].leave) return stop(actor);
    if (actor === 'hook' && acts[0].actor !== 'hook') return { end: 'pass' };
    owesEnd = actor === 'agent' && acts[0].end === 'fail';
    return acts.shift();
  };
}

const tally = { held: 0, played: 0, undecided: 0, seenBroken: 0, failuresRouted: 0 };

it.each(Array.from({ length: RUNS }, (_, index) => FIRST + index))(
  'seed %i: proofs agree with the runtime',
  { timeout: 120_000 },
  async (seed) => {
    const random = dice(seed);
    const url = `http://127.0.0.1:${server.address().port}`;
    const [main, child] = ['main', 'child'].map((slug, index) =>
      randomWorkflow(random, slug, 2 + ((seed >> index) % 2), url),
    );
    const guarantees = guaranteesOf(main);
    const files = {
      ...Object.fromEntries([...scriptsOf('main', url), ...scriptsOf('child', url)]),
      'vault/key': 'SECRET-1',
      'out/a': '',
    };
    const s = await scenario(main, replyOf, { workflows: { child }, files });
    const expiring = Object.entries(main.states).filter(
      ([, { type, transitions }]) => type === 'human' && transitions[1],
    );
    const decisions = Object.fromEntries(
      expiring.map(([name, { transitions }]) => [
        `main.${name}`,
        { expire: { after: '0.001s', to: transitions[1].to } },
      ]),
    );
    const configure = (kept) =>
      writeFileSync(join(s.root, 'signalbox.toml'), stringify({ mounts: MOUNTS, decisions, guarantees: kept }));
    const rehearsal = { mocks: [{ tool: PAY, result: 'Paid.' }] };
    const seedFiles = { 'scratchpad/x': Buffer.from('x') };
    async function give(session, { to, expires, ...input }) {
      if (to) return s.decide(to, { session });
      if (!expires)
        return (
          await send(s.workspace, {
            workflow: 'main',
            session,
            origin: 'case',
            message: 'Go.',
            rehearsal,
            seedFiles,
            ...input,
          })
        ).outcome;
      await setTimeout(3);
      return (await expire(s.workspace, session, s.events('park.opened', session).at(-1).park.id)).outcome;
    }
    const broken = (session, guarantee) => isBroken(s.workspace, session, main, guarantee);

    async function wander(session) {
      const next = randomDirector(random);
      const everyMove = () => random.pick(['a', 'b', 'b', 'c', 'c', 'd', 'e', 'f']);
      director = (actor, workflow) => {
        const act = next(actor);
        const here = readEntries(s.workspace, session)
          .flatMap(({ events }) => events)
          .findLast(({ type }) => /turn.opened|state.entered/.test(type));
        const to =
          (workflow !== 'child' && random.chance(0.8) && random.pick(main.states[here.state].transitions)?.to) ||
          everyMove();
        return act.moves ? { call: ['archmax_advance', { to, reason: 'x' }] } : act;
      };
      const triggers = Object.values(main.states).flatMap((state) => Object.keys(state.triggers ?? {}));
      let pending;
      for (let inputs = 0; inputs < 6; inputs++)
        ({ pending } = await give(
          session,
          pending ? { to: random.pick(pending.transitions).to } : { trigger: random.pick(triggers) },
        ));
    }

    configure(guarantees);
    const proofs = await s.call('workflows.prove', { workflow: 'main' });
    expect(proofs.filter(({ status }) => status === 'invalid')).toEqual([]);

    // With no guarantee in force, only the workflow itself stands in the way.
    configure([]);
    await wander('free');
    for (const { guarantee, status, text } of proofs) {
      if (status === 'holds') expect(broken('free', guarantee), text).toBe(false);
      tally[status === 'holds' ? 'held' : 'undecided'] += Number(status !== 'broken');
      tally.seenBroken += Number(broken('free', guarantee));
    }
    // A move that the prover does not know seldom happens to be the one way round an approval, so each is looked up.
    const project = await projectOf(s.workspace);
    const known = new Search(project, project.workflow('main'))
      .visits({ kind: 'never' })
      .flatMap(({ point }) => point.exits.map(({ step: { state, kind, to = '' } }) => `${state} ${kind} ${to}`));
    const moves = movesOf(s.workspace, 'free');
    expect([...new Set(moves).difference(new Set(known))]).toEqual([]);
    tally.failuresRouted += moves.filter((move) => move.includes('on_error')).length;
    const played = new Map();
    for (const { guarantee, route, text } of proofs.filter(({ status }) => status === 'broken')) {
      const steps = route.map((step) => step.text).join('\n');
      if (!played.has(steps)) {
        played.set(steps, `route-${played.size}`);
        const { acts, inputs } = scriptOf(route);
        director = routeDirector(acts);
        for (const input of inputs) await give(played.get(steps), input);
      }
      expect(broken(played.get(steps), guarantee), `${text}\n${steps}`).toBe(true);
      tally.played++;
    }

    // In force, even those hold that the workflow breaks.
    const enforced = [
      { workflow: 'main', tool: PAY, at_most: 1 },
      ...guarantees.filter(({ never }) => !never && random.chance(0.3)),
    ];
    configure(enforced);
    await wander('bound');
    expect(enforced.filter((guarantee) => broken('bound', guarantee))).toEqual([]);
  },
);

it('has put both verdicts to the test', () => {
  if (process.env.SOUNDNESS_RUNS) console.log(tally);
  expect(Math.min(tally.held, tally.played, tally.seenBroken)).toBeGreaterThan(RUNS);
  expect(tally.failuresRouted).toBeGreaterThan(0);
});
