import { statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { AgentFiles } from '../agent-files.ts';
import { runFileTool } from '../run.ts';

/** The file tools of a session `own`, applying what they plan. `mounts` maps a name to a path or to a mount's fields. */
export function fileTools(workspace, mounts = {}, defaults = {}) {
  const files = new AgentFiles({
    workspace,
    sessionFolder: join(workspace.root, 'sessions', 'own'),
    mounts: Object.entries(mounts).map(([name, mount]) => {
      const source = resolve(workspace.root, mount.source ?? mount);
      const kind = statSync(source, { throwIfNoEntry: false })?.isFile() ? 'file' : 'folder';
      return { name, kind, writable: mount.writable ?? true, searchable: mount.searchable ?? true, source };
    }),
  });
  const plan = (name, args, context = {}) =>
    runFileTool(name, args, {
      files,
      isVisible: () => true,
      forScript: false,
      signal: new AbortController().signal,
      ...defaults,
      ...context,
    });
  const call = async (name, args, context = {}) => {
    const { text, changes = [] } = await plan(name, args, context);
    for (const change of changes) files.apply(change);
    return text;
  };
  return { files, plan, call };
}
