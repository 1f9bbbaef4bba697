import { jsonOrNothing } from '#core/domain/basics/json.ts';
import { runProcess } from '#core/platform/process/run.ts';
import type { Config } from '#core/workspace/config/config.ts';
import { environmentOf } from '#core/workspace/config/environment.ts';
import { localRoot } from '#core/workspace/config/machine.ts';
import { inheritedEnvironment } from '#core/workspace/config/mcp-config.ts';
import { secretsOf } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';
import type { Extension, HookInput } from '#core/workspace/extensions.ts';

const MAX_SHOWN_CHARS = 2000;

/** The executor that a `[hooks.<kind>]` describes: a command with the input on stdin, and its verdict on stdout. */
export function hookCommand(
  workspace: Workspace,
  kind: string,
  { command, args, env: names, timeout_ms: timeoutMs, repeatable }: Config['hooks'][string],
): Extension<HookInput> {
  workspace.requireTrust('run its hook commands');
  const environment = environmentOf(workspace);
  const env = {
    ...inheritedEnvironment(workspace),
    ...Object.fromEntries(names.map((name) => [name, environment[name]])),
  };
  return {
    repeatable,
    async run(input, { sessionId, signal }) {
      const stdin = JSON.stringify({ ...input, sessionId });
      const { ending, stdout, stderr } = await runProcess({
        command,
        args,
        cwd: localRoot(workspace, `hook:${kind}`),
        env,
        stdin,
        timeoutMs,
        signal,
      });
      signal.throwIfAborted();
      if (ending.kind === 'unstarted') throw new Error(ending.message);
      if (ending.kind === 'timeout') throw new Error(`${command} did not end within ${timeoutMs} ms.`);
      if (ending.kind !== 'exited' || ending.exitCode !== 0) {
        const { refer } = secretsOf(workspace).masks;
        throw new Error(`${command} failed. ${refer(stderr.toString()).trim().slice(-MAX_SHOWN_CHARS)}`.trim());
      }
      const verdict = jsonOrNothing(stdout.toString().trim());
      if (verdict !== undefined) return verdict;
      throw new Error(`${command} must print its verdict, and nothing else, as in {"verdict": "ok"}.`);
    },
  };
}
