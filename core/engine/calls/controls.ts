import * as z from 'zod';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { judgeMove, variableWriteIssue } from '#core/domain/kernel/moves.ts';
import type { Policy } from '#core/domain/kernel/policy.ts';
import { stateOf } from '#core/domain/kernel/policy.ts';
import type { SessionEvent } from '#core/domain/session/events.ts';
import { variablesOf } from '#core/domain/session/outcome.ts';
import { historyOf } from '#core/domain/session/transcript.ts';
import { readPath, titleIssue, variableNameIssue } from '#core/domain/workflow/variables.ts';
import { type Call, type Done, ok, rejected } from '../session/call.ts';
import type { Runner } from '../session/runner.ts';
import { checkSignature } from '../session/signatures.ts';
import { runHooks } from './hooks.ts';
import { resumeTime } from './until.ts';

type Control = (runner: Runner, call: Call, policy: Policy) => Done | Promise<Done>;

/** The calls with which a code or grader state makes its decision. */
export const DECIDING_TOOLS: readonly string[] = ['archmax_advance', 'archmax_raise', 'archmax_add_message'];

/** These run after the other calls of their message, so that hooks see all that it did and nothing follows unseen. */
export const MOVING_TOOLS: readonly string[] = ['archmax_advance', 'archmax_reset', 'archmax_wait'];

export function controlTool(name: string): Control | undefined {
  return Object.hasOwn(CONTROLS, name) ? CONTROLS[name] : undefined;
}

/** A control that checks its arguments first. A string that `act` gives is the reason for a rejection. */
function control<Shape extends z.ZodRawShape>(
  shape: () => Shape,
  act: (
    args: z.output<z.ZodObject<Shape>>,
    runner: Runner,
    call: Call,
    policy: Policy,
  ) => Done | string | Promise<Done | string>,
): Control {
  let schema: z.ZodObject<Shape> | undefined;
  return async (runner, call, policy) => {
    const args = (schema ??= z.object(shape())).safeParse(call.args);
    const problems = args.error?.issues.map(({ path, message }) => `'${path.join('.')}': ${message}`);
    const done = args.success ? await act(args.data, runner, call, policy) : `${problems?.join('; ')}`;
    return typeof done === 'string' ? rejected(call.tool, done) : done;
  };
}

const filled = (): z.ZodString => z.string('is required, as text').trim().min(1, 'must not be empty');
const optionalText = (): z.ZodOptional<z.ZodNullable<z.ZodString>> => z.string().trim().nullish();

function spoken(message?: string | null): SessionEvent[] {
  return message ? [{ type: 'text.spoken', text: message }] : [];
}

/** Why the agent cannot move again in this message, if it cannot. */
function settledMove({ session }: Runner): string | undefined {
  if (session.batch?.moved) return `this message has already moved the session to '${session.state}'`;
  if (session.waitRequest) return 'this message has already chosen to wait';
  const parked = [...session.children.values()].find(({ status }) => status === 'parked');
  return parked && `sub-workflow '${parked.workflow}' is parked, and its result will arrive in this state`;
}

const advance = control(
  // `to` is not trimmed: the guards have judged it as it is.
  () => ({
    to: z.string('is required, as text').min(1, 'must not be empty'),
    reason: filled(),
    evidence: z.array(z.string()).nullish(),
    message: optionalText(),
  }),
  async ({ to, reason, evidence: attached, message }, runner, { key, tool, intent }, policy) => {
    const settled = intent?.decision ? 'this state has already decided' : settledMove(runner);
    if (settled) return settled;
    const from = runner.session.state;
    const verdict = judgeMove(policy, { state: from, to, variables: runner.variables, evidence: attached ?? [] });
    if (verdict.kind === 'deny') return rejected(tool, verdict);
    const { evidence } = verdict;
    const text = `Advanced to state '${to}'.`;
    if (intent) {
      Object.assign(intent, { decision: { kind: 'advance', to, reason, evidence }, spoken: message ?? undefined });
      return ok(text);
    }
    const objection =
      (await runHooks(runner, key, runner.state, 'after', { from, to, reason })) ??
      (await runHooks(runner, key, stateOf(policy, to), 'before'));
    if (objection?.fails)
      return rejected(tool, objection.refusal, { type: 'failure.noted', reason: objection.refusal.reason });
    if (objection) return rejected(tool, objection.refusal);
    return ok(
      text,
      { type: 'state.entered', state: to, via: 'agent', reason, gatePassed: true, evidence },
      ...spoken(message),
    );
  },
);

const reset = control(
  () => ({ reason: filled() }),
  ({ reason }, runner) => {
    const { session, workflow } = runner;
    const remembered = workflow.states.has(session.entryState ?? '') ? session.entryState : undefined;
    const state = remembered ?? workflow.triggers.get(session.turn.trigger)?.entry ?? session.state;
    const events: SessionEvent[] = [{ type: 'state.entered', state, via: 'reset', reason }];
    const names = [...session.variables].filter(([, { locked, by }]) => locked && by === 'agent').map(([name]) => name);
    if (workflow.contract === 3 && names.length > 0) events.push({ type: 'locks.released', names });
    return settledMove(runner) ?? ok(`Reset to state '${state}'.`, ...events);
  },
);

const wait = control(
  () => ({ reason: filled(), until: optionalText(), message: optionalText() }),
  ({ reason, until, message }, runner, { tool }) => {
    const { session, state } = runner;
    // Waiting in the state that this message has just entered is fine, as long as the agent works there.
    const settled =
      session.batch?.moved && state.kind === 'agent' && !session.waitRequest ? undefined : settledMove(runner);
    if (settled) return settled;
    const resumeAt = until ? resumeTime(until, Date.now()) : undefined;
    if (until && !resumeAt)
      return `'until' must be a duration such as 90s, 30m, 4h or 2d, or an ISO 8601 date or date-time`;
    const { maxParks = Infinity } = state.budget;
    if ((session.parks.get(state.slug) ?? 0) >= maxParks) {
      const reason = `state '${state.slug}' has used its budget of ${maxParks} parks (maxParks)`;
      const refusal = {
        rule: 'budget.max-parks',
        reason,
        workflow: session.workflow,
        field: `${state.field}.budget.maxParks`,
      };
      return rejected(tool, refusal, { type: 'failure.noted', reason });
    }
    const text = `Waiting in state '${state.slug}'.${resumeAt ? ` Due at ${resumeAt}.` : ''}`;
    return ok(text, { type: 'wait.requested', reason, resumeAt }, ...spoken(message));
  },
);

const raise = control(
  () => ({ code: filled().max(64).regex(/^.*$/, 'must be one line'), reason: filled(), message: optionalText() }),
  ({ code, reason, message }, runner, { intent }) => {
    const text = `Raised '${code}': ${reason}`;
    if (intent?.decision) return 'this state has already decided';
    if (intent) {
      Object.assign(intent, { decision: { kind: 'raise', code, reason }, spoken: message ?? undefined });
      return ok(text);
    }
    if (runner.session.batch?.calls.length !== 1) return 'it must be the only tool call in its message';
    return ok(text, ...spoken(message), { type: 'turn.ended', status: 'failed', code, reason, raised: true });
  },
);

const getVariables = control(
  () => ({ name: optionalText(), path: optionalText() }),
  ({ name, path }, { session }) => {
    if (!name) return ok(JSON.stringify(variablesOf(session)));
    const variable = session.variables.get(name);
    if (!variable) return `'${name}' is not set`;
    if (!path) return ok(JSON.stringify({ value: variable.value, locked: variable.locked }));
    const value = readPath(variable.value, path);
    return value === undefined ? `'${name}' has nothing at '${path}'` : ok(JSON.stringify({ value }));
  },
);

const setVariables = control(
  () => ({
    variables: z.record(z.string(), z.unknown(), 'must be an object of names and values'),
    lock: z.boolean().nullish(),
  }),
  async ({ lock }, runner, { args }, policy) => {
    const { session, workflow } = runner;
    const values = { ...(args.variables as JsonObject) };
    const names = Object.keys(values);
    if (names.length === 0) return `'variables' names nothing to set`;
    if (values.title !== undefined && lock) return `'title' cannot be locked`;
    const returns = workflow.triggers.get(session.turn.trigger)?.returns ?? [];
    const { invalid } = await checkSignature(runner, returns, values);

    const locked = names.find((name) => session.variables.get(name)?.locked);
    const issue =
      names.map(variableNameIssue).find(Boolean) ??
      (locked && `'${locked}' is locked`) ??
      (values.title === undefined ? undefined : titleIssue(values.title)) ??
      variableWriteIssue(policy, { state: session.state, values, lock: lock ?? false }) ??
      invalid[0];
    if (issue) return issue;
    if (typeof values.title === 'string') values.title = values.title.trim();
    const text = `Set ${names.join(', ')}${lock ? ' (locked)' : ''}.`;
    return ok(text, { type: 'variables.set', values, locked: lock ? names : [], by: 'agent' });
  },
);

const writeTodos = control(
  () => ({
    todos: z.array(z.object({ content: z.string(), status: z.enum(['pending', 'in_progress', 'completed']) })),
  }),
  ({ todos }, { session }, { caller, tool }) => {
    const repeated =
      caller === 'agent' && session.batch?.results.some((result) => result?.name === tool && !result.isError);
    return repeated ? 'call it once per message' : ok(`Updated todo list to ${JSON.stringify(todos)}`);
  },
);

const addMessage = control(
  () => ({ text: filled() }),
  ({ text }, _runner, { intent }) => {
    intent?.messages.push(text);
    return ok('Added the message.');
  },
);

const CONTROLS: Record<string, Control> = {
  archmax_advance: advance,
  archmax_reset: reset,
  archmax_wait: wait,
  archmax_raise: raise,
  archmax_get_variables: getVariables,
  archmax_set_variables: setVariables,
  archmax_get_history: ({ session }) => ok(JSON.stringify({ messages: historyOf(session), trail: session.trail })),
  archmax_add_message: addMessage,
  write_todos: writeTodos,
};
