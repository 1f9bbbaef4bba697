import { codeOf, messageOf } from '#core/domain/basics/errors.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { didYouMean } from '#core/domain/basics/suggest.ts';
import { judgeCall } from '#core/domain/kernel/calls.ts';
import { HTTP_TOOL } from '#core/domain/resources/tool-names.ts';
import { nextResult } from '#core/domain/session/recording.ts';
import { maskedValue } from '#core/platform/masks.ts';
import { redactorOf } from '#core/workspace/config/secrets.ts';
import { type Call, type Done, failed } from '../session/call.ts';
import { isOwnFailure } from '../session/faults.ts';
import { recordingOf } from '../session/recordings.ts';
import type { Runner } from '../session/runner.ts';
import { beginEffect, settleEarlierAttempt, unknownOutcome } from './effects.ts';
import { withImagesScaled } from './pictures.ts';
import { findOutsideTool, knownToolNames } from './toolbox.ts';
import { verificationTool } from './verification.ts';

/** Runs a tool that reaches outside, at most once. In a replay the recording answers, and the tool is never reached. */
export async function callOutsideTool(runner: Runner, call: Call): Promise<Done> {
  const { tool: name, args, caller } = call;
  const { session, signal } = runner;
  const settled = settleEarlierAttempt(runner, call, session.steps.get(call.key)?.started?.repeatable ?? true);
  if (settled) return { ...settled, outside: 'real' };

  // Only a case replays verification too: it works on copies of the mounts, which the project's checks do not see.
  const recording = recordingOf(runner);
  if (recording && (session.origin === 'case' || !verificationTool(runner, name))) {
    const index = nextResult(recording, session, name, maskedValue(args, redactorOf(runner.workspace)));
    // Taken at once, or a script's parallel calls with the same arguments would all get this result.
    session.recordedResultsUsed.add(index);
    const { text = '', error } = recording.results[index] ?? {};
    return { status: error ? 'error' : 'ok', text, outside: index };
  }

  const failure = (error: unknown): Done => {
    if (!isOwnFailure(runner, error)) throw error;
    return { ...failed(`Error: ${messageOf(error)}`), outside: 'real' };
  };
  if (name === HTTP_TOOL) runner.workspace.core.host.onRequest?.(runner.workspace, runner.workflow);
  if (name === HTTP_TOOL && !runner.workspace.trusted)
    return failure(new Error(`Trust the folder "${runner.workspace.name}" to let its workflows make HTTP requests.`));
  const tool = await findOutsideTool(runner, name).catch(failure);
  if (!tool)
    return failure(new Error(`this workspace has no tool '${name}'.${didYouMean(name, knownToolNames(runner))}`));
  if ('status' in tool) return tool;
  const repeatable = tool.repeatable(args);
  const refusal = await beginEffect(runner, call, { repeatable });
  if (refusal) return refusal;

  const refusalOf = (other: JsonObject): string | undefined => {
    const verdict = judgeCall(runner.policy, {
      state: session.state,
      caller,
      tool: name,
      args: other,
      variables: runner.variables,
    });
    return verdict.kind === 'deny' ? verdict.reason : undefined;
  };
  try {
    const result = await tool.run(args, { signal, refusalOf });
    return { status: result.isError ? 'error' : 'ok', ...(await withImagesScaled(runner, result)), outside: 'real' };
  } catch (error) {
    const code = codeOf(error);
    const needsPerson = code === 'timed-out' || (code === 'outcome-unknown' && !repeatable);
    if (!needsPerson || signal.aborted) return failure(error);
    throw unknownOutcome(runner, call, messageOf(error));
  }
}
