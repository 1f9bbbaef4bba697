import { type HookVerdict, verdictOf } from '#core/adapters/sandbox/results.ts';
import { messageOf } from '#core/domain/basics/errors.ts';
import { type JsonObject, jsonWithin } from '#core/domain/basics/json.ts';
import { HOOK_TOOL_PREFIX } from '#core/domain/resources/tool-names.ts';
import type { EventOf, Refusal } from '#core/domain/session/events.ts';
import { HOOK_HISTORY } from '#core/domain/session/limits.ts';
import { correctionKey } from '#core/domain/session/reducers/conversation.ts';
import { historyOf } from '#core/domain/session/transcript.ts';
import { type Hook, type HookPhase, labelOf, type State, workflowFile } from '#core/domain/workflow/spec.ts';
import { isOwnFailure } from '../session/faults.ts';
import type { Runner } from '../session/runner.ts';
import { grade } from './rubric.ts';
import { runScript } from './scripts.ts';
import { VERIFY_TOOL } from './verification.ts';

/** Why a list of hooks did not pass. One that `fails` is a failure of the state; any other leaves the agent to retry. */
export interface Objection {
  refusal: Refusal;
  fails: boolean;
}

type Move = { from: string; to: string; reason: string };
type Finished = EventOf<'hook.finished'>;
export type HookResult = HookVerdict & Pick<Finished, 'console' | 'runId'>;

/** Runs a state's hooks in order, as part of the step `stepKey`, and stops at the first that does not pass. */
export async function runHooks(
  runner: Runner,
  stepKey: string,
  state: State,
  phase: HookPhase,
  move?: Move,
): Promise<Objection | undefined> {
  for (const hook of state[phase]) {
    const key = `${stepKey}/${phase}.${hook.index}`;
    const finished = runner.session.steps.get(key)?.hook ?? (await runHook(runner, key, state, hook, move));
    if (finished.verdict !== 'ok') return objectionOf(runner, hook, finished);
  }
  return undefined;
}

async function runHook(runner: Runner, key: string, state: State, hook: Hook, move?: Move): Promise<Finished> {
  const startedAt = performance.now();
  const result = await judge(runner, key, state, hook, move).catch((error: unknown): HookResult => {
    if (!isOwnFailure(runner, error)) throw error;
    return { verdict: 'error', reason: messageOf(error) };
  });
  const place = { state: state.slug, phase: hook.phase, index: hook.index };
  const attemptsLeft = hook.maxIterations - (runner.session.corrections.get(correctionKey(place)) ?? 0) - 1;
  const isCorrection = result.verdict === 'correct' && hook.phase === 'after' && attemptsLeft >= 0;
  const finished: Finished = {
    type: 'hook.finished',
    key,
    ...place,
    label: labelOf(hook),
    ...result,
    ...(isCorrection && { attemptsLeft }),
    durationMs: Math.round(performance.now() - startedAt),
  };
  await runner.commit([finished]);
  return finished;
}

async function judge(runner: Runner, key: string, state: State, hook: Hook, move?: Move): Promise<HookResult> {
  switch (hook.kind) {
    case 'rubric':
      return grade(runner, key, state, hook);
    case 'custom':
      if (hook.name === 'verify') return verify(runner, key, hook.value);
      return custom(runner, key, hook.name, { value: hook.value, state: state.slug, phase: hook.phase, ...move });
    case 'script': {
      const filename = workflowFile(runner.session.workflow, hook.script);
      const source = runner.sources.files[filename];
      if (source === undefined) return { verdict: 'error', reason: `There is no file ${filename}.` };
      const { variables, session } = runner;
      const messages = historyOf(session, HOOK_HISTORY);
      const input = {
        state: state.slug,
        phase: hook.phase,
        trigger: variables.trigger ?? '',
        variables,
        messages,
        ...move,
      };
      const result = await runScript(runner, { key, caller: 'hook', filename, source, input });
      return { ...verdictOf(result), ...(result.console.length > 0 && { console: result.console }) };
    }
  }
}

/** It may reach outside, so it goes through the gate as a tool does. Only a verdict that says so passes. */
async function custom(runner: Runner, key: string, kind: string, args: JsonObject): Promise<HookResult> {
  const tool = HOOK_TOOL_PREFIX + kind;
  const { status, text } = await runner.engine.call(runner, { key: `${key}/${tool}`, caller: 'hook', tool, args });
  if (status !== 'ok') return { verdict: 'error', reason: text.replace(/^Error: /, '') };
  const value = jsonWithin(text);
  if (value?.verdict === 'ok' || value?.verdict === 'correct' || value?.verdict === 'veto')
    return verdictOf({ ok: true, value, console: [] });
  return { verdict: 'error', reason: `The hook kind '${kind}' gave no verdict of "ok", "correct" or "veto".` };
}

/** Passes only on a satisfied Artifact. A pending sign-off parks inside the call, so the hook runs again on any resume. */
async function verify(runner: Runner, key: string, artifact: string): Promise<HookResult> {
  const call = { key: `${key}/${VERIFY_TOOL}`, caller: 'hook', tool: VERIFY_TOOL, args: { artifact } } as const;
  const { status, text } = await runner.engine.call(runner, call);
  const { satisfied, message } = jsonWithin(text) ?? {};
  const verdict = status !== 'ok' ? 'error' : satisfied === true ? 'ok' : 'veto';
  return {
    verdict,
    reason: typeof message === 'string' ? message : text,
    runId: runner.session.verifications.get(artifact),
  };
}

function objectionOf(runner: Runner, hook: Hook, { state, label, verdict, reason, attemptsLeft }: Finished): Objection {
  const objection = (rule: string, what: string, fails: boolean): Objection => ({
    refusal: {
      rule,
      reason: `the ${hook.phase} hook '${label}' of '${state}' ${what}: ${reason}`,
      workflow: runner.session.workflow,
      field: hook.field,
    },
    fails,
  });
  const rule = hook.kind === 'rubric' ? 'hook.rubric' : 'hook.veto';
  if (verdict === 'error') return objection('hook.error', 'failed', true);
  if (verdict === 'veto') return objection(rule, 'vetoed', false);
  if (hook.phase === 'before') return objection(rule, 'vetoed (a before hook cannot ask for a correction)', false);
  if (attemptsLeft === undefined) return objection(rule, `has used its ${hook.maxIterations} corrections`, true);
  return objection(
    rule,
    `asks for a correction (${attemptsLeft + 1} ${attemptsLeft === 0 ? 'attempt' : 'attempts'} left)`,
    false,
  );
}
