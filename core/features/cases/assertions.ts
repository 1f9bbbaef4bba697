import { canonicalJson, type Json } from '#core/domain/basics/json.ts';
import { matches, regexOf } from '#core/domain/basics/matchers.ts';
import { abridged } from '#core/domain/basics/text.ts';
import { outcomeOf } from '#core/domain/session/outcome.ts';
import type { Session, TrailStep } from '#core/domain/session/session.ts';
import { readPath } from '#core/domain/workflow/variables.ts';
import type { Assertion, CaseStep, ValueOf } from './format.ts';
import { agentCalls, type Trace, type TracedCall } from './trace.ts';

/** One thing that an assertion checked. */
export interface Check {
  /** The default is the step's key. */
  kind?: string;
  passed: boolean;
  detail?: string;
  score?: number;
}

type Kind = Exclude<Assertion['kind'], 'grade'>;

/** After one of these fails, the steps below it would be about a session that never was. */
export const STRUCTURAL: readonly Assertion['kind'][] = [
  'succeeded',
  'parked',
  'raised',
  'reachedState',
  'trail',
  'noTraversal',
  'triggerArrival',
  'variables',
];

const MAX_SHOWN_CHARS = 300;

const ASSERTIONS: { [K in Kind]: (value: ValueOf<K>, trace: Trace) => Check | Check[] } = {
  succeeded(_, { session }) {
    if (!outcomeOf(session, 'turn').stoppedShort) return check(session.status === 'completed', standing(session));
    return { passed: true, detail: `the agent stopped short, in '${session.state}'` };
  },

  parked(value, { session }) {
    const { channel, state }: { channel?: string; state?: string } =
      typeof value === 'object' ? value : { channel: value === true ? undefined : value };
    const { park } = session;
    const passed =
      park !== undefined &&
      (channel === undefined || channel === outcomeOf(session, 'turn').parkedChannel) &&
      (state === undefined || state === park.state || state === session.state);
    const expected = ['a park', channel && `on the ${channel} channel`, state && `in '${state}'`];
    return check(passed, `expected ${expected.filter(Boolean).join(' ')}, but ${standing(session)}`);
  },

  raised(value, { session }) {
    const { code, reason }: { code?: string; reason?: string } =
      typeof value === 'object' ? value : { code: value === true ? undefined : value };
    const { ending } = session;
    const passed =
      ending?.raised === true &&
      (code === undefined || code === ending.code) &&
      (reason === undefined || matches(reason, ending.reason));
    const expected = ['a raise', code && `of '${code}'`, reason && `with the reason ${show(reason)}`];
    return check(passed, `expected ${expected.filter(Boolean).join(' ')}, but ${standing(session)}`);
  },

  reachedState: (state, { session: { trail } }) =>
    check(
      trail.some(({ kind, to }) => kind !== 'trigger' && to === state),
      `the session never moved to '${state}'; ${pathOf(trail)}`,
    ),

  trail({ count, ...fields }, { session: { trail } }) {
    const keys = Object.keys(fields) as (keyof typeof fields)[];
    const found = trail.filter((step) => keys.every((key) => step[key] === fields[key])).length;
    return check(found === count, `expected ${count} of ${show(fields)}, but found ${found}; ${pathOf(trail)}`);
  },

  noTraversal: (_, { session: { trail } }) =>
    check(
      trail.every(({ kind }) => kind === 'trigger'),
      `the session moved; ${pathOf(trail)}`,
    ),

  triggerArrival(id, { session: { trail } }) {
    const arrived = trail.flatMap(({ kind, reason = '' }) => (kind === 'trigger' ? reason : []));
    return check(arrived.includes(id), `'${id}' never arrived; the triggers were ${show(arrived)}`);
  },

  variables: ({ expect, path = {}, locked = {} }, { session }) =>
    Object.entries(expect).flatMap(([name, expected]) => {
      const variable = session.variables.get(name);
      const inner = Object.hasOwn(path, name) ? path[name] : undefined;
      const actual = inner === undefined ? variable?.value : readPath(variable?.value, inner);
      const subject = inner === undefined ? name : `${name}.${inner}`;
      const value = check(
        actual !== undefined && canonicalJson(actual) === canonicalJson(expected),
        `expected '${subject}' to be ${show(expected)}, but it is ${actual === undefined ? 'not set' : show(actual)}`,
      );
      if (!Object.hasOwn(locked, name)) return value;
      const lock = locked[name] ? 'locked' : 'unlocked';
      return [value, check(variable?.locked === locked[name], `expected '${name}' to be ${lock}`)];
    }),

  reply({ includes = [], excludes = [] }, { session }) {
    const text = session.spoken.join('\n');
    const has = (token: string): boolean => regexOf(token)?.test(text) ?? text.includes(token);
    const last = show(session.spoken.at(-1) ?? '');
    return [
      ...[includes].flat().map((token) => ({
        kind: 'reply.includes',
        ...check(has(token), `nothing said matches ${show(token)}; the last message was ${last}`),
      })),
      ...[excludes].flat().map((token) => ({
        kind: 'reply.excludes',
        ...check(!has(token), `something said matches ${show(token)}`),
      })),
    ];
  },

  calledTool: (wanted, trace) =>
    check(callsLike(wanted, trace).length > 0, `no call matches ${describe(wanted)}; ${nearest(wanted.name, trace)}`),

  notCalledTool(wanted, trace) {
    const [call] = callsLike(wanted, trace);
    return check(!call, `the agent called '${wanted.name}' with ${show(call?.args ?? {})}`);
  },

  blockedTool(wanted, trace) {
    const calls = callsLike(wanted, trace);
    return check(
      calls.some(({ finished }) => finished?.status === 'refused'),
      calls.length > 0
        ? `the call of ${describe(wanted)} was not refused`
        : `no call matches ${describe(wanted)}; ${nearest(wanted.name, trace)}`,
    );
  },

  usedNoTools: (_, trace) => check(agentCalls(trace).length === 0, toolsUsed(trace)),

  ranWorkflow({ workflow, status = 'ok', count }, { session: { trail } }) {
    const found = trail.filter((step) => step.workflow === workflow && step.status === status).length;
    return check(
      count === undefined ? found > 0 : found === count,
      `expected ${count ?? 'at least 1'} of '${workflow}' with the status ${status}, but found ${found}`,
    );
  },

  ranHook({ workflow, state, phase, hook }, { hooks, session }) {
    const there = hooks.filter(
      (ran) => ran.workflow === (workflow ?? session.workflow) && ran.state === state && ran.phase === phase,
    );
    const labels = [...new Set(there.map(({ label }) => label))];
    return check(
      labels.includes(hook),
      `the ${phase} hook '${hook}' of '${state}' never ran; ${labels.length > 0 ? `these did: ${show(labels)}` : 'none did'}`,
    );
  },
};

export function evaluate<K extends Kind>({ kind, value }: CaseStep<K>, trace: Trace): Check[] {
  return [ASSERTIONS[kind](value, trace)].flat();
}

function check(passed: boolean, otherwise: string): Check {
  return passed ? { passed } : { passed, detail: otherwise };
}

function show(value: Json): string {
  return abridged(JSON.stringify(value), MAX_SHOWN_CHARS);
}

function standing({ park, ending, state, status }: Session): string {
  if (park)
    return `the session waits for ${status === 'awaiting_decision' ? 'a decision' : 'input'} in '${park.state}'`;
  if (ending?.raised) return `the session raised '${ending.code}' in '${state}': ${ending.reason}`;
  if (status === 'completed') return `the session completed in '${state}'`;
  return `the session ${status === 'rejected' ? 'was rejected' : 'failed'}: ${ending?.reason}`;
}

function pathOf(trail: readonly TrailStep[]): string {
  const states = trail.map(({ to }) => to).filter((to, index, all) => to !== all[index - 1]);
  return states.length > 0 ? `its path was ${states.join(' → ')}` : 'it never started';
}

/** A call counts under the name that the model wrote, and under the tool's full name. */
function callsLike({ name, input }: ValueOf<'calledTool'>, trace: Trace): TracedCall[] {
  return agentCalls(trace).filter(
    (call) => (call.name === name || call.finished?.tool === name) && (!input || matches(input, call.args)),
  );
}

function describe({ name, input }: ValueOf<'calledTool'>): string {
  return input ? `'${name}' with ${show(input)}` : `'${name}'`;
}

function nearest(name: string, trace: Trace): string {
  const calls = callsLike({ name }, trace);
  return calls.length > 0 ? `it was called with ${show(calls.map(({ args }) => args))}` : toolsUsed(trace);
}

function toolsUsed(trace: Trace): string {
  const names = new Set(agentCalls(trace).map(({ name }) => name));
  return `the agent called ${[...names].join(', ') || 'no tool'}`;
}
