import type { Caller } from '../kernel/policy.ts';
import { disclosedTools, isOffered } from '../kernel/surface.ts';
import { canonicalJson, type JsonObject } from '../pure/json.ts';
import type { ScriptScope } from '../sandbox/sandbox.ts';
import type { ScriptResult } from '../sandbox/types.ts';
import type { Session } from '../session/session.ts';
import { sha256 } from '../storage/files.ts';
import type { Intent } from './calls/call.ts';
import { knownToolNames, serverTools } from './calls/toolbox.ts';
import { recordingOf } from './recordings.ts';
import type { Run } from './run.ts';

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
 * stopped where it cannot catch that, and the cause is thrown from here.
 */
export async function runScript(run: Run, job: ScriptJob): Promise<ScriptResult> {
  const { key, caller, intent, ...script } = job;
  const { sandboxOf } = await import('../sandbox/sandbox.ts');
  const { workflow, session } = run;
  const known = [
    ...new Set([...knownToolNames(run), ...(caller === 'hook' ? await toolsMentioned(run, job.source) : [])]),
  ];
  const toolNames = disclosedTools(run.policy, { state: session.state, caller }, known);
  const unlisted = known.filter((tool) => !toolNames.includes(tool) && isOffered({ caller }, tool));
  const nextKey = callKeys(session, key);
  const stop = new AbortController();

  const result = await sandboxOf(run.workspace.core).run({
    ...script,
    kind: caller,
    contractVersion: String(workflow.contract),
    toolNames,
    unlistedToolNames: workflow.contract === 3 && caller === 'script' ? [] : unlisted,
    limits: workflow.settings,
    signal: AbortSignal.any([run.signal, stop.signal]),
    async callTool(tool, args) {
      const call = run.engine.call(run, { key: nextKey(tool, args), caller, tool, args, intent });
      call.catch((cause: unknown) => stop.abort(cause));
      const { status, text } = await call;
      if (status === 'ok') return text;
      throw new Error(`Tool '${tool}' failed: ${text}`);
    },
  });
  run.signal.throwIfAborted();
  stop.signal.throwIfAborted();
  return result;
}

/** A hook may call any server's tools without a grant. Only the servers that it names are started to find them. */
async function toolsMentioned(run: Run, source: string): Promise<string[]> {
  if (recordingOf(run)) return [];
  const letters = (text: string): string => text.toLowerCase().replaceAll(/[-_]/g, '');
  const servers = run.catalog.mcpServers.filter((server) =>
    new RegExp(`[.'"\`{,]\\s*${RegExp.escape(letters(server))}`).test(letters(source)),
  );
  const listed = await Promise.allSettled(servers.map((server) => serverTools(run.workspace, server)));
  return listed.flatMap((tools) => (tools.status === 'fulfilled' ? tools.value.map(({ name }) => name) : []));
}

/**
 * Names a script's calls by what they are, not by their order, which varies with timing. A script that is run again
 * may also vary its arguments, as with a timestamp: such a call takes the key of an earlier effect of the same tool
 * that no call has claimed, and so is never a second effect.
 */
function callKeys(session: Session, scriptKey: string): (tool: string, args: JsonObject) => string {
  const earlier = [...session.steps].filter(([key]) => key.startsWith(`${scriptKey}/`));
  const unclaimed = new Set(
    earlier
      .filter(([key, step]) => !key.includes('@') && (step.started?.repeatable === false || step.child || step.answers))
      .map(([key]) => key),
  );
  const counts = new Map<string, number>();
  return (tool, args) => {
    const prefix = `${scriptKey}/${tool}:`;
    const name = prefix + sha256(canonicalJson(args)).slice(0, 12);
    const count = counts.get(name) ?? 0;
    counts.set(name, count + 1);
    const exact = `${name}.${count}`;
    const key = session.steps.has(exact) ? exact : (unclaimed.values().find((key) => key.startsWith(prefix)) ?? exact);
    unclaimed.delete(key);
    return key;
  };
}
