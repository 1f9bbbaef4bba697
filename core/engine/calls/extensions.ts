import type { OutsideTool } from '#core/adapters/tools/tool.ts';
import { type JsonObject, parseJson } from '#core/domain/basics/json.ts';
import { HOOK_TOOL_PREFIX } from '#core/domain/resources/tool-names.ts';
import { HOOK_HISTORY } from '#core/domain/session/limits.ts';
import { historyOf } from '#core/domain/session/transcript.ts';
import { unlessAborted } from '#core/platform/deadlines.ts';
import { configOf } from '#core/workspace/config/config.ts';
import { type Extension, extensionsOf, type HookInput } from '#core/workspace/extensions.ts';
import type { Runner } from '../session/runner.ts';

/** A tool that a program has registered, or the one through which a custom hook kind runs. */
export async function extensionTool(runner: Runner, name: string): Promise<OutsideTool | undefined> {
  if (name.startsWith(HOOK_TOOL_PREFIX)) return hookTool(runner, name);
  const tool = extensionsOf(runner.workspace).tools.get(name);
  return (
    tool && {
      ...tool,
      repeatable: () => tool.repeatable,
      async run(args, { signal }) {
        const result = await invoke(runner, tool, args, signal);
        return { text: typeof result === 'string' ? result : (JSON.stringify(result) ?? 'Done.') };
      },
    }
  );
}

async function hookTool(runner: Runner, name: string): Promise<OutsideTool> {
  const { workspace } = runner;
  const kind = name.slice(HOOK_TOOL_PREFIX.length);
  const { hooks } = await configOf(workspace);
  const executor =
    extensionsOf(workspace).hooks.get(kind) ??
    (Object.hasOwn(hooks, kind) &&
      (await import('#core/adapters/tools/hook-command.ts')).hookCommand(workspace, kind, hooks[kind]!));
  if (!executor)
    throw new Error(
      `No executor is registered for the hook kind '${kind}'. Bind one as [hooks.${kind}] in signalbox.toml.`,
    );
  return {
    name,
    description: `Runs a hook of the kind '${kind}'.`,
    inputSchema: { type: 'object' },
    repeatable: () => executor.repeatable,
    async run(args, { signal }) {
      // Not among the arguments, which the journal keeps and a recording must match.
      const situation = { variables: runner.variables, messages: historyOf(runner.session, HOOK_HISTORY) };
      const verdict = await invoke(runner, executor, { ...args, ...situation } as JsonObject & HookInput, signal);
      return { text: JSON.stringify(verdict) ?? 'null' };
    },
  };
}

/** It gets a copy of its input, and a session that is stopped does not wait for it. */
function invoke<Input>(
  runner: Runner,
  extension: Extension<Input>,
  input: Input,
  signal: AbortSignal,
): Promise<unknown> {
  signal.throwIfAborted();
  const copy = parseJson<Input>(JSON.stringify(input));
  return unlessAborted(
    Promise.try(() => extension.run(copy, { sessionId: runner.session.id, signal })),
    signal,
  );
}
