import { describeScriptError } from '#core/adapters/sandbox/results.ts';
import { messageOf } from '#core/domain/basics/errors.ts';
import type { SessionEvent } from '#core/domain/session/events.ts';
import { valuesAtEntry } from '#core/domain/session/session.ts';
import { isApproved, isTerminal, type State, workflowFile } from '#core/domain/workflow/spec.ts';
import { completion, failure } from '../calls/endings.ts';
import { runScript } from '../calls/scripts.ts';
import { converseAside } from '../calls/side-conversation.ts';
import { deadlineOf } from '../conversation/replies.ts';
import { edgeLines } from '../prompt/state.ts';
import { abandonChildren, cancellation, doubtAbout } from '../session/abandon.ts';
import type { Intent } from '../session/call.ts';
import { type Change, commitTogether } from '../session/commit.ts';
import { isOwnFailure } from '../session/faults.ts';
import type { Runner } from '../session/runner.ts';

type CodeOrGrader = Extract<State, { kind: 'code' | 'grader' }>;
type Ran = { error?: string; console?: string[]; events?: SessionEvent[]; changes?: Change[] };

const GRADER_CALLS = 50;
const GRADER_PREAMBLE = `You grade one step of a workflow session. Read the session with archmax_get_history, and any files that you need. Then decide by the criteria below: call archmax_advance once, or archmax_raise if no transition fits. Your reason is all that the next state learns from you. Text alone decides nothing.`;

/** Runs a code or grader state. What it decides takes effect here, in one commit, after its run has ended. */
export async function runCodeOrGrader(runner: Runner, state: CodeOrGrader): Promise<void> {
  const { kind, slug } = state;
  const key = `${runner.session.visit.seq}/${kind}`;
  const intent: Intent = { messages: [] };
  const startedAt = performance.now();
  const ran = await (state.kind === 'code'
    ? runCode(runner, key, state.script, intent)
    : runGrader(runner, key, intent));

  const { decision } = intent;
  const undecided = !decision && !(kind === 'code' && isTerminal(state));
  // An error cancels a move, but not a raise.
  const error =
    decision?.kind === 'raise'
      ? undefined
      : (ran.error ??
        (undecided ? `${kind} state '${slug}' finished without calling archmax_advance or archmax_raise` : undefined));
  const durationMs = Math.round(performance.now() - startedAt);
  const finished: SessionEvent = {
    type: 'automated.finished',
    kind,
    script: 'script' in state ? state.script : undefined,
    error,
    ...(error === undefined && decision?.kind === 'advance' && isApproved(state, decision.to) && { approved: true }),
    console: ran.console,
    durationMs,
  };
  if (error !== undefined) {
    const { events = [], changes = [] } = ran;
    return commitTogether([[runner, [...events, finished, ...failure(runner, error)]], ...changes]);
  }

  const said = intent.messages.map((text): SessionEvent => ({ type: 'message.added', role: 'assistant', text }));
  const spoken: SessionEvent[] = intent.spoken ? [{ type: 'text.spoken', text: intent.spoken }] : [];
  if (!decision) return runner.commit([finished, ...said, await completion(runner)]);
  const { reason } = decision;
  const events: SessionEvent[] =
    decision.kind === 'advance'
      ? [
          { type: 'state.entered', state: decision.to, via: kind, reason, evidence: decision.evidence },
          { type: 'note.added', kind, text: `[${kind}] State '${slug}' advanced to '${decision.to}': ${reason}` },
        ]
      : [
          { type: 'note.added', kind, text: `[${kind}] State '${slug}' raised '${decision.code}': ${reason}` },
          { type: 'turn.ended', status: 'failed', code: decision.code, reason, raised: true },
        ];
  await runner.commit([finished, ...said, ...events, ...spoken]);
}

async function runCode(runner: Runner, key: string, script: string, intent: Intent): Promise<Ran> {
  const { session } = runner;
  const variables = valuesAtEntry(session);
  const filename = workflowFile(session.workflow, script);
  const source = runner.sources.files[filename];
  if (source === undefined) return { error: `code state '${session.state}' has no file ${filename}` };
  const input = { state: session.state, trigger: variables.trigger ?? '', variables };
  const result = await runScript(runner, { key, caller: 'code', filename, source, input, intent });
  const lines = [...result.console, ...result.unreached.map((call) => `[warn] An earlier run had also begun ${call}`)];
  return {
    error: result.ok ? undefined : `code state '${session.state}' failed: ${describeScriptError(result.error)}`,
    console: lines.length > 0 ? lines : undefined,
  };
}

async function runGrader(runner: Runner, key: string, intent: Intent): Promise<Ran> {
  const { state, workflow } = runner;
  const { timeoutMs, maxTurns = GRADER_CALLS } = state.budget;
  const signal = deadlineOf(state);
  try {
    const reply = await runner.until(signal, (bounded) =>
      converseAside(bounded, {
        key,
        caller: 'grader',
        model: state.model ?? workflow.settings.model,
        system: `${GRADER_PREAMBLE}\n\n${state.instructions ?? ''}`,
        opening: [`You are the grader state '${state.slug}'. Its transitions:`, ...edgeLines(workflow, state)].join(
          '\n',
        ),
        maxCalls: maxTurns,
        intent,
      }),
    );
    return reply ? {} : { error: `grader state '${state.slug}' has used its budget of ${maxTurns} model calls` };
  } catch (error) {
    if (!isOwnFailure(runner, error)) throw error;
    if (signal?.aborted) return cutOff(runner, `grader state '${state.slug}' ran past its budget of ${timeoutMs} ms`);
    return { error: `grader state '${state.slug}' failed: ${messageOf(error)}` };
  }
}

/** Ends the calls and sub-workflows that a grader's deadline stopped, and names those that may have taken effect. */
async function cutOff(runner: Runner, why: string): Promise<Ran> {
  const { events, changes, unknown } = await abandonChildren(runner, cancellation(`Its caller's ${why}.`));
  return { error: unknown.length > 0 ? `${why}, and its ${doubtAbout(unknown)}` : why, events, changes };
}
