import { existsSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { orNothing } from '#core/domain/basics/errors.ts';
import { valuesOf } from '#core/domain/kernel/path-uses.ts';
import type { PathArguments } from '#core/domain/resources/tool-names.ts';
import { expandHome } from '#core/platform/home-paths.ts';
import type { ServerSettings } from '#core/workspace/config/mcp-config.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { protectionOf } from '../files/protection.ts';
import type { SessionPaths } from './session-paths.ts';

/**
 * Why a call may not use one of its declared paths. The kernel judged each as the agent's path, but a server reads
 * it as this machine's: from its own folder, or from any folder that it was given on its command line.
 */
export function protectedPathIn(
  workspace: Workspace,
  settings: ServerSettings,
  paths: PathArguments,
  { args, lent }: SessionPaths,
): string | undefined {
  for (const [argument, access] of Object.entries(paths)) {
    for (const value of valuesOf(args, argument)) {
      if (typeof value !== 'string' || lent.some(({ real }) => real === value)) continue;
      const reasons = basesOf(workspace, settings).map((base) =>
        protectionOf(workspace, resolve(base, expand(value)), access, { wholeFolder: access !== 'list' }),
      );
      const reason = reasons.find(Boolean);
      if (reason) return `'${value}' (${argument}) is protected: ${reason}.`;
    }
  }
  return undefined;
}

export function basesOf({ root }: Workspace, settings: ServerSettings): string[] {
  if (settings.type !== 'stdio') return [root];
  const given = settings.args.map((arg) => resolve(settings.cwd, expand(arg)));
  return [settings.cwd, ...given.filter((path) => existsSync(path) && statSync(path).isDirectory())];
}

/** The spellings that servers commonly accept besides a plain path. */
export function expand(path: string): string {
  const bare = path.trim().replace(/^["']|["']$/g, '');
  if (!/^file:/i.test(bare)) return expandHome(bare);
  return orNothing(() => fileURLToPath(bare)) ?? bare.replace(/^file:(\/\/)?/i, '');
}
