import type * as Library from './signalbox.d.ts';

export const openWorkspace: typeof Library.openWorkspace = async (folder, options = {}) => {
  // The SQLite binding crashes older versions outright, so check before loading anything.
  if (Number.parseInt(process.versions.node) < 24)
    throw new Error(`Signalbox needs Node.js 24 or later. This is ${process.version}.`);
  return (await import('./workspace.ts')).open(folder, options);
};
