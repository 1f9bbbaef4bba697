import { existsSync, realpathSync, statSync } from 'node:fs';
import { join, resolve, sep } from 'node:path';
import type { Mount } from '#core/domain/resources/resources.ts';
import { expandHome } from '#core/platform/home-paths.ts';
import type { Workspace } from '../core.ts';
import type { Config } from './config.ts';
import { DEFAULT_MOUNTS } from './default-mounts.ts';
import { has, isPublished, localRoot } from './machine.ts';

/**
 * The default mounts and those of `signalbox.toml`. Until the folder is trusted, the latter are withheld without a
 * look at the disk, and so is a default one that is a link out of the folder.
 */
export function resolveMounts(
  workspace: Workspace,
  config: Pick<Config, 'mounts' | 'watches'>,
): { mounts: Mount[]; withheld: Mount[] } {
  const { root, trusted } = workspace;
  const defaults = DEFAULT_MOUNTS.map((mount) => ({
    ...mount,
    source: realPath(join(root, mount.name)),
    writable: false,
    governed: false,
    searchable: true,
  }));
  const declared = Object.entries(config.mounts).map(([name, { path, ...posture }]): Mount => {
    const isLocal = workspace.machine && !isPublished(config, name);
    if (isLocal && !has(workspace, `mount:${name}`))
      return { name, source: join(root, 'sessions', '_elsewhere'), kind: 'folder', ...posture, isElsewhere: true };
    const written = resolve(isLocal ? localRoot(workspace, `mount:${name}`) : root, expandHome(path));
    const source = trusted ? realPath(written) : written;
    return {
      name,
      source,
      kind: trusted && existsSync(source) && statSync(source).isFile() ? 'file' : 'folder',
      ...posture,
    };
  });
  if (trusted) return { mounts: [...defaults, ...declared], withheld: [] };
  const inside = ({ source }: Mount): boolean => source.startsWith(join(root, sep));
  return { mounts: defaults.filter(inside), withheld: [...defaults.filter((mount) => !inside(mount)), ...declared] };
}

function realPath(path: string): string {
  return existsSync(path) ? realpathSync.native(path) : path;
}
