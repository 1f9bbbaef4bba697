import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { Environment } from '#core/platform/environment.ts';
import { describeEnding, runProcess } from '#core/platform/process/run.ts';
import type { Workspace } from '#core/workspace/core.ts';
import type { Artifact, FingerprintScript, Project } from '../declarations/model.ts';
import { parseOperand } from '../declarations/references.ts';
import { privateFolders } from '../execution/private-folders.ts';
import { resolveArgv, resolveCommand, resolveInput, scopeOf, workingDirectory } from '../project/scope.ts';

const VALUE = process.platform === 'win32' ? /^([\w.:-]{1,128})(\r?\n)?$/ : /^([\w.:-]{1,128})\n?$/;

/** Runs a fingerprint script for its value. Its stderr is never shown, since it may hold anything. */
export async function runScript(
  { workspace, project, env }: { workspace: Workspace; project: Project; env: Environment },
  artifact: Artifact,
  script: FingerprintScript,
  signal: AbortSignal,
): Promise<string> {
  workspace.requireTrust('run its fingerprint scripts');
  for (const path of script.files) resolveInput(project, artifact, path);
  const scope = scopeOf(project, [artifact.name, ...script.args.flatMap((arg) => parseOperand(arg)?.name ?? [])]);
  await using folders = privateFolders(join(workspace.core.home, 'scratch', randomUUID()), project.root, env);
  const { ending, stdout } = await runProcess({
    command: resolveCommand(project, artifact, script.command),
    args: resolveArgv(project, scope, script.args),
    cwd: workingDirectory(project, artifact),
    env: folders.env,
    stdin: JSON.stringify({ version: 1, artifactId: artifact.name }),
    timeoutMs: script.timeoutMs,
    captureBytes: 256,
    signal,
  });
  if (ending.kind !== 'exited' || ending.exitCode !== 0) throw new Error(describeEnding(ending));
  const value = VALUE.exec(stdout.toString())?.[1];
  if (value === undefined) {
    throw new Error(
      'The script must print 1 to 128 ASCII letters, digits, ".", "_", ":" or "-", and at most one line end.',
    );
  }
  return value;
}
