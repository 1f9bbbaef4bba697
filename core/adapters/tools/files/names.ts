import { dirname } from 'node:path';
import { fold, isWithin } from '#core/domain/resources/paths.ts';
import { type AgentFiles, checkPortable, confusable, type Location, SESSION_FOLDERS } from './agent-files.ts';
import { folderNamesOf } from './folder-names.ts';

/**
 * Refuses to make a file that one system would take for another file, or, in a session, that one system cannot hold.
 * So a workflow does the same everywhere, and an export opens anywhere.
 */
export function checkNewName(files: AgentFiles, { path, real, mount }: Location): void {
  const names = path.slice(mount ? mount.name.length + 1 : 0).split('/');
  if (!mount) checkPortable(path, names);
  const standing = mount
    ? undefined
    : SESSION_FOLDERS.find((folder) => isWithin(fold(path), folder) && !isWithin(path, folder));
  if (standing) throw confusable(path, standing);
  let place = real;
  for (const name of names.reverse()) {
    const alike = folderNamesOf(files.workspace).namesLike((place = dirname(place)), name);
    if (alike.includes(name)) return;
    const [twin] = alike;
    if (twin) throw confusable(path, twin);
  }
}
