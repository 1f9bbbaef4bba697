import { SignalboxError } from '#core/domain/basics/errors.ts';
import { describeEnding, runProcess } from '#core/platform/process/run.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { MAX_DOCUMENT_BYTES } from '#core/workspace/documents/files.ts';

/** The texts of the files at or below `paths` that `wanted` matches, as a commit has them. */
export async function filesAt(
  workspace: Workspace,
  ref: string,
  paths: string[],
  wanted: RegExp,
): Promise<Record<string, string>> {
  workspace.requireTrust('run git');
  async function git(...args: string[]): Promise<string> {
    const invocation = { command: 'git', args, cwd: workspace.root, env: workspace.core.env };
    const { ending, stdout, stderr, truncated } = await runProcess({ ...invocation, captureBytes: MAX_DOCUMENT_BYTES });
    if (ending.kind === 'exited' && ending.exitCode === 0 && !truncated.stdout) return new TextDecoder().decode(stdout);
    const cause = truncated.stdout ? `${args.at(-1)} is too large` : stderr.toString().trim() || describeEnding(ending);
    throw new SignalboxError('usage', `Cannot read "${ref}" from git: ${cause}`);
  }
  const commit = (await git('rev-parse', '--verify', '--end-of-options', `${ref}^{commit}`)).trim();
  const names = (await git('ls-tree', '-r', '-z', '--name-only', commit, '--', ...paths)).split('\0');
  const files: Record<string, string> = {};
  for (const name of names.filter((name) => wanted.test(name)))
    files[name] = await git('cat-file', 'blob', `${commit}:./${name}`);
  return files;
}
