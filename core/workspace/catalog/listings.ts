import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { codeOf } from '#core/domain/basics/errors.ts';
import { canonicalJson, isObject, type JsonObject } from '#core/domain/basics/json.ts';
import { MCP_FILE, serverEntriesIn } from '#core/domain/resources/mcp-file.ts';
import type { ToolListing } from '#core/domain/validation/context.ts';
import { readText, sha256 } from '#core/platform/storage/files.ts';
import { replaceFile } from '#core/platform/storage/renames.ts';
import type { Workspace } from '../core.ts';

/** By server, where its listing is kept. An entry that changes may be another program, so it starts afresh. */
function filesOf({ core, root, id }: Workspace): Map<string, string> {
  const entries = Object.entries(serverEntriesIn(readText(join(root, MCP_FILE)).text));
  return new Map(
    entries.map((entry) => [entry[0], join(core.home, 'mcp-tools', id, `${sha256(canonicalJson(entry))}.json`)]),
  );
}

/** Keeps the names that a server listed, so that validation knows them without starting it. */
export function keepListing(
  workspace: Workspace,
  server: string,
  tools: { name: string; inputSchema: JsonObject }[],
): void {
  const listing: ToolListing = Object.fromEntries(
    tools.map(({ name, inputSchema: { properties, additionalProperties } }) => [
      name,
      isObject(properties) && !additionalProperties ? Object.keys(properties) : null,
    ]),
  );
  try {
    const file = filesOf(workspace).get(server);
    if (!file || readText(file).text === JSON.stringify(listing)) return;
    mkdirSync(dirname(file), { recursive: true });
    replaceFile(file, JSON.stringify(listing), { fsync: false });
  } catch (error) {
    // Servers still run where the state directory cannot be written.
    if (codeOf(error) === undefined) throw error;
  }
}

/** What each server listed when it last ran. A broken `.mcp.json` is reported elsewhere. */
export function listingsOf(workspace: Workspace): Map<string, ToolListing> {
  try {
    const texts = [...filesOf(workspace)].map(([server, file]) => [server, readText(file).text] as const);
    return new Map(texts.flatMap(([server, text]) => (text ? [[server, JSON.parse(text) as ToolListing]] : [])));
  } catch {
    return new Map();
  }
}
