import { randomUUID } from 'node:crypto';
import { SignInNeeded } from '#core/adapters/oauth/account.ts';
import { ServerQuestion } from '#core/adapters/tools/tool.ts';
import { codeOf, messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { didYouMean } from '#core/domain/basics/suggest.ts';
import { judgeCall } from '#core/domain/kernel/calls.ts';
import { changesFiles, pathUsesOf } from '#core/domain/kernel/path-uses.ts';
import { isWithin, normalisePath } from '#core/domain/resources/paths.ts';
import { connectionNamed, connectionOfOperation, HTTP_TOOL, isHttpTool } from '#core/domain/resources/tool-names.ts';
import { nextResult, type Recording } from '#core/domain/session/recording.ts';
import { redacted } from '#core/workspace/config/secrets.ts';
import { blocked, type Call, type Done, failed } from '../session/call.ts';
import { isOwnFailure } from '../session/faults.ts';
import { recordingOf } from '../session/recordings.ts';
import type { Runner } from '../session/runner.ts';
import { beginEffect, settleEarlierAttempt, unknownOutcome } from './effects.ts';
import { serverQuestion, signInNeeded } from './errands.ts';
import { withSavedFiles } from './files.ts';
import { guaranteeRefusal } from './guarantees.ts';
import { findOutsideTool, knownToolNames } from './toolbox.ts';
import { verificationTool } from './verification.ts';

/** APIs keep an idempotency key for a day. */
const KEY_LIFE_MS = 23 * 3_600_000;

/** Runs a tool that reaches outside, at most once. In a replay the recording answers, and the tool is never reached. */
export async function callOutsideTool(runner: Runner, call: Call): Promise<Done> {
  const { tool: name, args, key } = call;
  const { session, signal, catalog } = runner;
  const { started, answers, question } = session.steps.get(key) ?? {};
  if (answers?.['sign-in']?.to === 'skip') {
    return { ...failed(`Error: '${name}' was not run: a person chose to go on without signing in.`), outside: 'real' };
  }
  // An attempt that stopped for a person left nothing in doubt.
  const hasStopped = Boolean(answers?.['sign-in'] ?? answers?.['server-question']);
  const isKeyed = (
    name === HTTP_TOOL ? connectionNamed(catalog, args.connection) : connectionOfOperation(catalog, name)
  )?.isKeyed;
  const earlier = isKeyed ? started?.idempotency : undefined;
  const isKeyKnown = earlier !== undefined && Date.now() < earlier.sentAt + KEY_LIFE_MS;
  const settled = settleEarlierAttempt(runner, call, hasStopped || isKeyKnown || (started?.repeatable ?? true));
  if (settled) return { ...settled, outside: 'real' };

  // Only a case replays verification too: it works on copies of the mounts, which the project's checks do not see.
  const recording = recordingOf(runner);
  if (recording && (session.origin === 'case' || !verificationTool(runner, name)))
    return replay(runner, call, recording);

  let repeatable = false;
  try {
    if (name === HTTP_TOOL) {
      runner.workspace.core.host.onRequest?.(runner.workspace, runner.workflow);
      if (!runner.workspace.trusted)
        throw new Error(`Trust the folder "${runner.workspace.name}" to let its workflows make HTTP requests.`);
    }
    const tool = await findOutsideTool(runner, name);
    if (!tool) throw new Error(`this workspace has no tool '${name}'.${didYouMean(name, knownToolNames(runner))}`);
    const protection = tool.refusal?.(args);
    // A recording keeps this as the tool's error, since a replay has no server to ask.
    if (protection) return { ...blocked(protection), outside: 'real' };
    repeatable = tool.repeatable(args) && !savesToMount(runner, call);
    const wasTried = earlier !== undefined && !hasStopped && !answers?.['unknown-outcome'];
    const isNew = answers?.['server-question'] !== undefined;
    const idempotency =
      isKeyed && !tool.repeatable(args)
        ? { key: earlier?.key ?? randomUUID(), sentAt: wasTried ? earlier.sentAt : Date.now() }
        : undefined;
    const refusal = await beginEffect(runner, call, { repeatable, readsOnly: repeatable && !tool.writes, idempotency });
    if (refusal) return refusal;

    const result = await tool.run(args, {
      signal,
      files: runner.files(),
      refusalOf: (other) => refusalOfRequest(runner, call, other),
      idempotency: idempotency && { key: idempotency.key, wasTried },
      answered: question && { ...question, isNew },
    });
    return { ...(await withSavedFiles(runner, result)), outside: 'real' };
  } catch (error) {
    if (!isOwnFailure(runner, error)) throw error;
    if (error instanceof SignInNeeded) throw signInNeeded(runner, error.account, key);
    if (error instanceof ServerQuestion) throw serverQuestion(runner, error.ask, key);
    const code = codeOf(error);
    if (code === 'needs-checking' || (code === 'outcome-unknown' && !repeatable))
      throw unknownOutcome(runner, call, messageOf(error));
    return { ...failed(`Error: ${messageOf(error)}`), outside: 'real' };
  }
}

async function replay(runner: Runner, call: Call, recording: Recording): Promise<Done> {
  const { session } = runner;
  const index = nextResult(recording, session, call.tool, redacted(runner.workspace, call.args));
  // Taken at once, or a script's parallel calls with the same arguments would all get this result.
  session.recordedResultsUsed.add(index);
  const { text = '', error, files = {} } = recording.results[index] ?? {};
  const changes = Object.entries(files).map(([path, base64]) => ({
    path,
    content: base64 === null ? null : Buffer.from(base64, 'base64'),
  }));
  // A recording is only a file, and may write no more than the call was allowed to.
  const allowed = changedPaths(runner, call);
  const stray = changes.find(
    ({ path }) => normalisePath(path) !== path || !allowed.some((folder) => isWithin(path, folder)),
  );
  if (stray)
    throw new SignalboxError(
      'replay-diverged',
      `The recording has '${call.tool}' change '${stray.path}', which the call does not name.`,
    );
  return { ...(await withSavedFiles(runner, { text, isError: error, changes })), outside: index };
}

function changedPaths({ catalog }: Runner, { tool, args }: Call): string[] {
  const uses = pathUsesOf(catalog, tool, args);
  return Array.isArray(uses) ? uses.filter(changesFiles).map(({ path }) => path) : [];
}

/** A download changes nothing at the server, but into a mount it is an effect. */
function savesToMount(runner: Runner, call: Call): boolean {
  return (
    isHttpTool(runner.catalog, call.tool) && changedPaths(runner, call).some((path) => runner.files().mountOf(path))
  );
}

function refusalOfRequest(runner: Runner, { key, caller }: Call, args: JsonObject): string | undefined {
  const { policy, session, variables } = runner;
  const verdict = judgeCall(policy, { state: session.state, caller, tool: HTTP_TOOL, args, variables });
  return (verdict.kind === 'deny' ? verdict : guaranteeRefusal(runner, { key, caller, tool: HTTP_TOOL, args }))?.reason;
}
