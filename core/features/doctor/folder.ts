import { existsSync, statfsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Workspace } from '#core/workspace/core.ts';
import { journalFolderOf, originalOf } from '#core/workspace/place.ts';
import { hasSpare } from '#core/workspace/spares.ts';

/** What sync programs call the folder that they look after, and what they leave in it. */
const SYNCED_NAME =
  /^((Dropbox|OneDrive)( [-(].*)?|Google Drive|My Drive|iCloud ?Drive|Mobile Documents|CloudStorage|Nextcloud|ownCloud)$/;
const SYNC_MARKERS = ['.dropbox.cache', '.stfolder', '.sync/ID', '.nextcloudsync.log', '.owncloudsync.log'];
/** Linux's numbers for NFS, three kinds of SMB, 9P, Ceph, AFS, and FUSE, which sshfs and rclone use. */
const NETWORK_TYPES = [0x6969, 0x517b, 0xff534d42, 0xfe534d42, 0x01021997, 0x00c36400, 0x5346414f, 0x65735546];

function syncedFolderAbove(folder: string): string | undefined {
  if (SYNCED_NAME.test(basename(folder)) || SYNC_MARKERS.some((name) => existsSync(join(folder, name)))) return folder;
  return dirname(folder) === folder ? undefined : syncedFolderAbove(dirname(folder));
}

function seemsRemote(root: string): boolean {
  // The real path of a mapped drive is its share's.
  if (process.platform === 'win32') return root.startsWith('\\\\');
  const { type } = statfsSync(root);
  // macOS numbers its file systems as it loads them.
  return process.platform === 'darwin' ? type !== statfsSync('/').type : NETWORK_TYPES.includes(type >>> 0);
}

/** What puts the journal at risk where it lies. */
export function folderRisks(workspace: Workspace): string[] {
  const { root } = workspace;
  const journal = join(journalFolderOf(workspace), 'journal.db');
  const synced = syncedFolderAbove(root);
  const original = originalOf(workspace);
  return [
    original &&
      `This is a copy of ${original}, so nothing resumes or fires here. "signalbox adopt" makes it the live one.`,
    synced &&
      `${synced} is a synced folder. A sync can damage the journal, or bring back an old one. Move the workspace out of it, or exclude sessions/.`,
    seemsRemote(root) &&
      'This seems to be a network folder, where the locks that guard the journal may not hold. Move the workspace to a local disk.',
    existsSync(journal) &&
      !hasSpare(workspace, journal) &&
      '"git clean -xfd" would erase the journal. Set SIGNALBOX_HOME to a folder on the same disk, if that disk has hard links.',
  ].filter((risk) => typeof risk === 'string');
}
