import { isFileTool } from '#core/adapters/tools/files/definitions.ts';
import { jsonAsText } from '#core/domain/basics/json.ts';
import { judgeCall, withConnection } from '#core/domain/kernel/calls.ts';
import type { Policy } from '#core/domain/kernel/policy.ts';
import { CHANGING_TOOLS, delegationTarget, resolveToolName, SANDBOX_TOOLS } from '#core/domain/resources/tool-names.ts';
import type { SessionEvent } from '#core/domain/session/events.ts';
import { substituteArguments } from '#core/domain/workflow/references.ts';
import { secretsOf } from '#core/workspace/config/secrets.ts';
import { checkpoint, editedCall } from '../session/breakpoints.ts';
import { blocked, type Call, type CallResult, type Done, failed } from '../session/call.ts';
import type { Runner } from '../session/runner.ts';
import { fileChanged } from '../session/session-files.ts';
import { inTurnOnEvidence } from './approved.ts';
import { controlTool, DECIDING_TOOLS } from './controls.ts';
import { callWorkflow } from './delegation.ts';
import { callFileTool } from './files.ts';
import { upholdGuarantees } from './guarantees.ts';
import { mockOf } from './mocks.ts';
import { callOutsideTool } from './outside.ts';
import { callSandbox } from './sandbox.ts';
import { referenceRefusal, withSecrets } from './secret-arguments.ts';
import { knownToolNames } from './toolbox.ts';

const MAX_RESULT_CHARS = 80_000;
const PREVIEW_CHARS = 2000;

/** These change what they have just read, so nothing else may change the session between their check and their commit. */
const READ_THEN_WRITE = [...CHANGING_TOOLS, 'archmax_set_variables', 'archmax_reset'];

/**
 * The one way to a tool, whoever calls: the kernel judges the call, the tool runs, and the result is committed with
 * all that it changed. A call that the journal shows as finished is answered from there.
 */
export async function callTool(runner: Runner, call: Call): Promise<CallResult> {
  const tool = editedCall(runner, call.key)?.tool ?? resolveToolName(call.tool, knownToolNames(runner));
  return inTurnOnEvidence(runner, { ...call, tool }, () =>
    READ_THEN_WRITE.includes(tool) ? runner.inQueue(() => pass(runner, call)) : pass(runner, call),
  );
}

async function pass(runner: Runner, asked: Call): Promise<CallResult> {
  const { key, caller } = asked;
  const step = runner.session.steps.get(key);
  // A code or grader state's decision is no effect until its run ends, so each run makes it anew.
  const decided = asked.intent && step?.finished?.status === 'ok' && DECIDING_TOOLS.includes(step.finished.tool);
  if (step?.finished && !decided) return step.finished;
  runner.signal.throwIfAborted();

  const startedAt = performance.now();
  const policy = await runner.refresh();
  const subject = ({ tool, args }: Call): Pick<Call, 'tool' | 'args'> => ({ tool, args });
  const named = withSecrets(runner, { ...asked, tool: resolveToolName(asked.tool, knownToolNames(runner)) });
  let edit = checkpoint(runner, key, { at: 'call', call: subject(named) })?.call;
  let { call, stopped } = judge(runner, policy, edit ? { ...named, ...edit, malformedArgs: undefined } : named);
  if (stopped?.refusal) {
    const second = checkpoint(runner, key, {
      at: 'refusal',
      call: subject(call),
      refusal: stopped.refusal.reason,
    })?.call;
    if (second) ({ call, stopped } = judge(runner, policy, { ...named, ...second }));
    edit = second ?? edit;
  }
  const breach = stopped ? undefined : await upholdGuarantees(runner, call);
  if (breach) stopped = blocked(breach);
  // A refusal that comes after the call began cannot say that nothing happened.
  if (stopped && step?.started) stopped.text += ' An earlier attempt was interrupted, and may have taken effect.';

  const { events = [], ...done } = stopped ?? (await perform(runner, policy, call));
  if (edit) done.text = `[A person changed this call to ${edit.tool} ${JSON.stringify(edit.args)}]\n${done.text}`;
  const isAsWritten = caller === 'agent' && call.args === asked.args;
  const result: CallResult = {
    type: 'call.finished',
    key,
    caller,
    tool: call.tool,
    ...(!isAsWritten && { args: call.args }),
    ...done,
    durationMs: Math.round(performance.now() - startedAt),
  };
  if (caller === 'agent' && result.text.length > MAX_RESULT_CHARS && !isFileTool(call.tool)) {
    events.push(await offload(runner, result));
  }
  await runner.commit([...events, result]);
  return runner.session.steps.get(key)?.finished ?? result;
}

/** The call as its tool would get it, and what stops it, if anything does. */
function judge(runner: Runner, policy: Policy, asked: Call): { call: Call; stopped?: Done } {
  const { tool, caller, malformedArgs } = asked;
  if (malformedArgs !== undefined) {
    const text = `Error: the arguments of '${tool}' are not a JSON object, so it was not run: ${malformedArgs.slice(0, 200)}`;
    return { call: asked, stopped: failed(text) };
  }
  const { variables, session } = runner;
  const delegates = delegationTarget(tool) !== undefined;
  let call = asked;
  if ((delegates || caller === 'agent' || caller === 'grader') && JSON.stringify(asked.args).includes('${{')) {
    const args = substituteArguments(asked.args, variables, { keepTypes: delegates });
    const rule = delegates ? 'sub-workflow.unresolved-param' : 'tool.unresolved-argument';
    if (!args.ok) return { call, stopped: blocked({ rule, reason: `'${tool}' is refused: ${args.reason}` }) };
    call = { ...asked, args: args.value };
  }
  const at = { state: session.state, caller };
  call = { ...call, args: withConnection(policy, at, tool, call.args) };
  const verdict = judgeCall(policy, { ...at, tool, args: call.args, variables, sessionId: session.id });
  if (verdict.kind === 'allow') {
    const refusal = referenceRefusal(call);
    return { call, stopped: refusal && blocked(refusal) };
  }
  const failsState = verdict.rule === 'tool.unresolved-variable';
  return {
    call,
    stopped: failsState ? blocked(verdict, { type: 'failure.noted', reason: verdict.reason }) : blocked(verdict),
  };
}

function perform(runner: Runner, policy: Policy, call: Call): Done | Promise<Done> {
  const control = controlTool(call.tool);
  if (control) return control(runner, call, policy);
  if (delegationTarget(call.tool) !== undefined) return callWorkflow(runner, call, policy);
  const mock = mockOf(runner, call);
  if (mock !== undefined) return { status: 'ok', text: jsonAsText(mock), outside: 'mock' };
  if (isFileTool(call.tool)) return callFileTool(runner, call, policy);
  return SANDBOX_TOOLS.includes(call.tool) ? callSandbox(runner, call) : callOutsideTool(runner, call);
}

/** Moves a long result to a file that the agent can read in parts, and leaves it the two ends. */
function offload(runner: Runner, result: CallResult): Promise<SessionEvent> {
  const { batch } = runner.session;
  const id = batch?.calls[Number(result.key.split('.')[1])]?.id ?? result.key;
  const path = `large_tool_results/${id.replaceAll(/[^\w-]/g, '_').slice(0, 100)}.txt`;
  // Masked before it is cut, since half a secret would not be recognised.
  const text = secretsOf(runner.workspace).masks.refer(result.text);
  const [head, tail] = [text.slice(0, PREVIEW_CHARS), text.slice(-PREVIEW_CHARS)].map((part) => part.toWellFormed());
  result.text = `The result has ${text.length} characters, and was saved to ${path}. Read it in parts with read_file, or search it with grep.\n\n${head}\n…\n${tail}`;
  return fileChanged(runner, path, text);
}
