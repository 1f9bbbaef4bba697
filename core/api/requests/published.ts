import type { Permission } from '#core/domain/access/principal.ts';

/** Beside the edits, these open, trust, change or verify a folder. */
const FOR_FOLDERS =
  /^(workspaces\.(?!list|dismissNotice)|connections\.(save|remove)|artifacts\.|runs\.|reviews\.(?!waiting))/;
/** They are an author's, but change nothing, and show how this machine is connected. */
const ONLY_LOOK = /^connections\.(list|test)$/;

/** Whether a method would be wrong on a published version, which is only one process's copy of a part of the folder. */
export function needsOwnFolder(name: string, permission: Permission): boolean {
  return FOR_FOLDERS.test(name) || (permission === 'edit' && !ONLY_LOOK.test(name));
}
