import { join } from 'node:path';
import { AgentFiles } from '../files/agent-files.ts';

/** What the engine gives an outside tool, for a session with no mounts and no rules. */
export function contextIn(workspace, more = {}) {
  const files = new AgentFiles({ workspace, sessionFolder: join(workspace.root, 'sessions', 's'), mounts: [] });
  return { signal: new AbortController().signal, refusalOf: () => undefined, files, ...more };
}
