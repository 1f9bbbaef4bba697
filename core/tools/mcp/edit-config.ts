import type { Workspace } from '../../core.ts';
import { readDocument, saveDocument } from '../../documents/files.ts';
import { SignalboxError } from '../../pure/errors.ts';
import { isObject, type JsonObject } from '../../pure/json.ts';
import { checkEntry, entriesOf, MCP_FILE, parseJsonObject } from './config.ts';

/** Adds the servers of a snippet, in any of the shapes that servers' manuals give. Returns their names. */
export function addServers(workspace: Workspace, pasted: string): string[] {
  const snippet = pasted
    .replace(/^```.*/gm, '')
    .trim()
    .replace(/,$/, '');
  const parsed = parseJsonObject(snippet.startsWith('"') ? `{${snippet}}` : snippet, 'The pasted text');
  const added = [parsed.mcpServers, parsed.servers].find(isObject) ?? parsed;
  const names = Object.keys(added);
  if (names.length === 0 || !Object.values(added).every(isObject)) {
    const example = '{ "mcpServers": { "name": { "command": "…" } } }';
    throw new SignalboxError('invalid-mcp-config', `The pasted text names no server. It should look like ${example}.`);
  }
  for (const name of names) checkEntry(name, added[name]);
  rewrite(workspace, (entries) => {
    const taken = names.find((name) => Object.hasOwn(entries, name));
    if (taken === undefined) return { ...entries, ...added };
    throw new SignalboxError(
      'name-taken',
      `There is already a server "${taken}". Remove it, or give this one another name.`,
    );
  });
  return names;
}

export function removeServer(workspace: Workspace, name: string): void {
  rewrite(workspace, ({ [name]: _removed, ...others }) => others);
}

/** Keeps the file's other keys, its indentation and its line ending. */
function rewrite(workspace: Workspace, change: (entries: JsonObject) => JsonObject): void {
  const { text: stored, version } = readDocument(workspace, MCP_FILE);
  const text = stored.trim();
  const mcpServers = change(entriesOf(text));
  const file = { ...(text ? parseJsonObject(text, MCP_FILE) : {}), mcpServers };
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? 2;
  const json = `${JSON.stringify(file, null, indent)}\n`.replaceAll('\n', text.includes('\r\n') ? '\r\n' : '\n');
  if (!saveDocument(workspace, MCP_FILE, json, version).saved) {
    throw new SignalboxError('conflict', `${MCP_FILE} has just changed on disk. Try again.`);
  }
  workspace.changed('mcp');
}
