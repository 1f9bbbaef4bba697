import { SignalboxError } from '#core/domain/basics/errors.ts';
import { isObject, type JsonObject } from '#core/domain/basics/json.ts';
import { MCP_FILE, parseJsonObject, SERVER_TABLES, serverEntriesIn } from '#core/domain/resources/mcp-file.ts';
import { checkEntry } from '#core/workspace/config/mcp-config.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { readDocument, saveOrThrow } from '#core/workspace/documents/files.ts';
import { addMember, removeMember } from '#core/workspace/documents/json-splice.ts';

/** Adds the servers of a snippet, in any of the shapes that servers' manuals give. Returns their names. */
export function addServers(workspace: Workspace, pasted: string): string[] {
  const snippet = pasted
    .replace(/^```.*/gm, '')
    .trim()
    .replace(/,$/, '');
  const parsed = parseJsonObject(snippet.startsWith('"') ? `{${snippet}}` : snippet, 'The pasted text');
  const added = SERVER_TABLES.map((key) => parsed[key]).find(isObject) ?? parsed;
  const names = Object.keys(added);
  if (names.length === 0 || !Object.values(added).every(isObject)) {
    const example = '{ "mcpServers": { "name": { "command": "…" } } }';
    throw new SignalboxError('invalid-mcp-config', `The pasted text names no server. It should look like ${example}.`);
  }
  for (const name of names) checkEntry(name, added[name]);
  edit(workspace, (text, entries) => {
    const file = parseJsonObject(text.trim(), MCP_FILE);
    const table = SERVER_TABLES.find((key) => key in file) ?? 'mcpServers';
    const taken = names.find((name) => Object.hasOwn(entries, name));
    if (taken === undefined) return names.reduce((sum, name) => addMember(sum, [table], name, added[name]!), text);
    throw new SignalboxError(
      'name-taken',
      `There is already a server "${taken}". Remove it, or give this one another name.`,
    );
  });
  return names;
}

export function removeServer(workspace: Workspace, name: string): void {
  edit(workspace, (text) => SERVER_TABLES.reduce((sum, table) => removeMember(sum, [table], name), text));
}

function edit(workspace: Workspace, change: (text: string, entries: JsonObject) => string): void {
  const { text, version } = readDocument(workspace, MCP_FILE);
  const edited = change(text.trim() ? text : '{}\n', serverEntriesIn(text));
  saveOrThrow(workspace, [{ path: MCP_FILE, text: edited, replaces: version }]);
  workspace.changed('mcp');
}
