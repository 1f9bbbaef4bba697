import { newSeed } from '#core/adapters/sandbox/draws.ts';
import type { ScriptScope } from '#core/adapters/sandbox/sandbox.ts';
import type { ScriptResult } from '#core/adapters/sandbox/types.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { asksFor, lettersOf, toolsNamedBy } from '#core/domain/guarantees/hook-tools.ts';
import type { Caller } from '#core/domain/kernel/policy.ts';
import { disclosedTools, isOffered } from '#core/domain/kernel/surface.ts';
import type { Draws } from '#core/domain/session/events.ts';
import { firstReferenceIn, maskedValue } from '#core/platform/masks.ts';
import { secretsOf } from '#core/workspace/config/secrets.ts';
import type { Intent } from '../session/call.ts';
import { recordingOf } from '../session/recordings.ts';
import type { Runner } from '../session/runner.ts';
import { lostSecret } from '../session/sources.ts';
import { ParkedCalls } from './parked-calls.ts';
import { ScriptCalls } from './script-calls.ts';
import { knownToolNames, serverTools } from './toolbox.ts';

/** The name of code that the agent wrote. Any other script is the folder's. */
export const INLINE_SCRIPT = 'eval.js';

const SHOWN_CHARS = 300;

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
  const named = caller === 'hook' ? toolsNamedBy(job.source) : undefined;
  const known = [
    ...new Set([...knownToolNames(runner), ...(caller === 'hook' ? await toolsMentioned(runner, job.source) : [])]),
  ].filter((tool) => named?.has(lettersOf(tool)) ?? true);
  const toolNames = disclosedTools(runner.policy, { state: session.state, caller }, known);
  const unlisted = known.filter((tool) => !toolNames.includes(tool) && isOffered({ caller }, tool));
  const calls = new ScriptCalls(session, key);
  const stop = new AbortController();
  const parked = new ParkedCalls(
    (open) => calls.onWait(open),
    (suspension) => stop.abort(suspension),
  );
  const draws = journaledDraws(runner, key);

  const result = await sandboxOf(runner.workspace.core).run({
    ...script,
    input: shown(script.input),
    kind: caller,
    contractVersion: String(workflow.contract),
    toolNames,
    unlistedToolNames: workflow.contract === 3 && caller === 'script' ? [] : unlisted,
    limits: workflow.settings,
    signal: AbortSignal.any([runner.signal, stop.signal]),
    draws: draws.earlier,
    onDraws: draws.add,
    onWait: (open) => parked.onWait(open),
    async callTool(tool, args) {
      const made = Promise.all([calls.place(tool, args), draws.commit()]).then(([place]) => {
        stop.signal.throwIfAborted();
        return runner.engine.call(runner, { ...place, caller, tool, args, intent });
      });
      const call = parked.holding(made, AbortSignal.any([runner.signal, stop.signal]));
      call.catch((cause: unknown) => stop.abort(cause));
      const { status, text } = shown(await call);
      if (status === 'ok') return text;
      throw new Error(`Tool '${tool}' failed: ${text}`);
    },
  });
  runner.signal.throwIfAborted();
  stop.signal.throwIfAborted();
  const unreached = calls.unreached().map(({ tool, args }) => `${tool} ${JSON.stringify(args).slice(0, SHOWN_CHARS)}`);
  return { ...result, unreached };
}

/** What a script draws is committed before its next call, which may carry it outside. One that draws nothing costs nothing. */
function journaledDraws(
  runner: Runner,
  key: string,
): { earlier: Draws; add: (clock: Draws['clock']) => void; commit: () => Promise<void> } {
  const { seed = newSeed(), clock = [] } = runner.session.steps.get(key)?.draws ?? {};
  let pending: Draws['clock'] | undefined;
  let committed = Promise.resolve();
  return {
    earlier: { seed, clock: [...clock] },
    add(readings) {
      if (readings.length > 0 || !runner.session.steps.get(key)?.draws) pending = [...(pending ?? []), ...readings];
    },
    commit() {
      if (pending) committed = runner.commit([{ type: 'script.drew', key, seed, clock: pending }]);
      pending = undefined;
      return committed;
    },
  };
}

/** A hook may call any server's tools without a grant. Only the servers that it names are started to find them. */
async function toolsMentioned(runner: Runner, source: string): Promise<string[]> {
  if (recordingOf(runner)) return [];
  const servers = runner.catalog.mcpServers.filter((server) => asksFor(source, server));
  const listed = await Promise.allSettled(servers.map((server) => serverTools(runner.workspace, server)));
  return listed.flatMap((tools) => (tools.status === 'fulfilled' ? tools.value.map(({ name }) => name) : []));
}
