import type { ScriptScope } from '#core/adapters/sandbox/sandbox.ts';
import type { ScriptResult } from '#core/adapters/sandbox/types.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import type { Caller } from '#core/domain/kernel/policy.ts';
import { disclosedTools, isOffered } from '#core/domain/kernel/surface.ts';
import { firstReferenceIn, maskedValue } from '#core/platform/masks.ts';
import { secretsOf } from '#core/workspace/config/secrets.ts';
import type { Intent } from '../session/call.ts';
import { recordingOf } from '../session/recordings.ts';
import type { Runner } from '../session/runner.ts';
import { lostSecret } from '../session/sources.ts';
import { ScriptCalls } from './script-calls.ts';
import { knownToolNames, serverTools } from './toolbox.ts';

/** The name of code that the agent wrote. Any other script is the folder's. */
export const INLINE_SCRIPT = 'eval.js';

export interface ScriptJob {
  /** The step that the script is, or is part of. */
  key: string;
  caller: Extract<Caller, 'script' | 'hook' | 'code'>;
  filename: string;
  source: string;
  input?: JsonObject;
  scope?: ScriptScope;
  intent?: Intent;
}

/**
 * Runs a script whose calls pass the gate. When one of them parks the session, or the journal fails, the script is
 * stopped where it cannot catch that, and the cause is thrown from here. `unreached` describes the effects of an earlier
 * attempt that this one did not come to.
 */
export async function runScript(runner: Runner, job: ScriptJob): Promise<ScriptResult & { unreached: string[] }> {
  const { key, caller, intent, ...script } = job;
  if (job.filename !== INLINE_SCRIPT) runner.workspace.requireTrust('run its scripts');
  const isModels = caller === 'script';
  if (!isModels && firstReferenceIn(job.source)) throw lostSecret(job.filename, job.source);
  // A model's script could spell out a secret in a way that no mask would know.
  const shown = <T>(value: T): T => (isModels ? maskedValue(value, secretsOf(runner.workspace).masks.refer) : value);
  const { sandboxOf } = await import('#core/adapters/sandbox/sandbox.ts');
  const { workflow, session } = runner;
  const known = [
    ...new Set([...knownToolNames(runner), ...(caller === 'hook' ? await toolsMentioned(runner, job.source) : [])]),
  ];
  const toolNames = disclosedTools(runner.policy, { state: session.state, caller }, known);
  const unlisted = known.filter((tool) => !toolNames.includes(tool) && isOffered({ caller }, tool));
  const calls = new ScriptCalls(session, key);
  const stop = new AbortController();

  const result = await sandboxOf(runner.workspace.core).run({
    ...script,
    input: shown(script.input),
    kind: caller,
    contractVersion: String(workflow.contract),
    toolNames,
    unlistedToolNames: workflow.contract === 3 && caller === 'script' ? [] : unlisted,
    limits: workflow.settings,
    signal: AbortSignal.any([runner.signal, stop.signal]),
    onWait: (open) => calls.onWait(open),
    async callTool(tool, args) {
      const key = await calls.keyOf(tool, args);
      stop.signal.throwIfAborted();
      const call = runner.engine.call(runner, { key, caller, tool, args, intent });
      call.catch((cause: unknown) => stop.abort(cause));
      const { status, text } = shown(await call);
      if (status === 'ok') return text;
      throw new Error(`Tool '${tool}' failed: ${text}`);
    },
  });
  runner.signal.throwIfAborted();
  stop.signal.throwIfAborted();
  return { ...result, unreached: calls.unreached() };
}

/** A hook may call any server's tools without a grant. Only the servers that it names are started to find them. */
async function toolsMentioned(runner: Runner, source: string): Promise<string[]> {
  if (recordingOf(runner)) return [];
  const letters = (text: string): string => text.toLowerCase().replaceAll(/[-_]/g, '');
  const servers = runner.catalog.mcpServers.filter((server) =>
    new RegExp(`[.'"\`{,]\\s*${RegExp.escape(letters(server))}`).test(letters(source)),
  );
  const listed = await Promise.allSettled(servers.map((server) => serverTools(runner.workspace, server)));
  return listed.flatMap((tools) => (tools.status === 'fulfilled' ? tools.value.map(({ name }) => name) : []));
}
