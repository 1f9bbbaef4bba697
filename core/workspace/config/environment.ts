import { statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Environment } from '#core/platform/environment.ts';
import { service } from '#core/platform/scope.ts';
import { unreadableFile } from '#core/platform/storage/files.ts';
import { watchedFile } from '#core/platform/watched-file.ts';
import type { Workspace } from '../core.ts';
import { parseDotEnv } from './dot-env.ts';

/** Each gives the variables of one place as they are now, highest precedence first. */
export const layersOf = service((workspace: Workspace): (() => Environment)[] => {
  const { env, host } = workspace.core;
  const paths = new Set([join(workspace.ownRoot, '.env'), ...(host.kind === 'cli' ? [resolve('.env')] : [])]);
  return [() => env, ...[...paths].map((path) => watchedDotEnv(path, env))];
});

function watchedDotEnv(path: string, outer: Environment): () => Environment {
  const refuse = (problem: string): Environment => {
    // Python projects often keep a virtual environment under this name.
    if (statSync(path).isDirectory()) return {};
    throw unreadableFile(path, problem);
  };
  return watchedFile(path, (text = '') => parseDotEnv(text, outer).values, refuse);
}

/**
 * The process's variables, then those of `<root>/.env`, then for the command line those of a `.env` in the
 * current folder. An untrusted folder adds none. Call it again to see edits.
 */
export function environmentOf(workspace: Workspace): Environment {
  if (!workspace.trusted) return workspace.core.env;
  return Object.assign(
    {},
    ...layersOf(workspace)
      .map((read) => read())
      .reverse(),
  );
}
