import { mkdirSync } from 'node:fs';
import { rm, rmdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Environment } from '#core/platform/environment.ts';

export interface PrivateFolders extends AsyncDisposable {
  outputDir: string;
  tmpDir: string;
  /** The given environment, with the variables that name the project and these folders. */
  env: Environment;
}

/**
 * Makes owner-only `output` and `tmp` folders in `folder` for one command. Disposing removes all of `folder`, or
 * with `keepOutput` only `tmp`.
 */
export function privateFolders(folder: string, root: string, env: Environment, keepOutput = false): PrivateFolders {
  const outputDir = join(folder, 'output');
  const tmpDir = join(folder, 'tmp');
  for (const path of [outputDir, tmpDir]) mkdirSync(path, { recursive: true, mode: 0o700 });
  return {
    outputDir,
    tmpDir,
    env: {
      ...env,
      ARTIFACTIZE_WORKSPACE_DIR: root,
      ARTIFACTIZE_OUTPUT_DIR: outputDir,
      ARTIFACTIZE_TMP_DIR: tmpDir,
      TMPDIR: tmpDir,
      TMP: tmpDir,
      TEMP: tmpDir,
    },
    [Symbol.asyncDispose]: () => remove(keepOutput ? tmpDir : folder),
  };
}

/** Most commands leave their folder empty, and then one call does it. */
function remove(folder: string): Promise<void> {
  return rmdir(folder).catch(() => rm(folder, { recursive: true, force: true }));
}
