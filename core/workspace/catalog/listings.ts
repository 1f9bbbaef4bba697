import { join } from 'node:path';
import { orNothing, tolerating } from '#core/domain/basics/errors.ts';
import { canonicalJson, isObject, type JsonObject } from '#core/domain/basics/json.ts';
import { MCP_FILE, serverEntriesIn } from '#core/domain/resources/mcp-file.ts';
import type { ToolListing } from '#core/domain/validation/context.ts';
import { readText, sha256 } from '#core/platform/storage/files.ts';
import { savePrivately } from '#core/platform/storage/private-file.ts';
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
  const [file, text] = [tolerating(() => filesOf(workspace).get(server)), JSON.stringify(listing)];
  // Servers still run where the state directory cannot be written.
  if (file && readText(file).text !== text) tolerating(() => savePrivately(file, text, { fsync: false }));
}

/** What each server listed when it last ran. A broken `.mcp.json` is reported elsewhere. */
export function listingsOf(workspace: Workspace): Map<string, ToolListing> {
  const listed = ([server, file]: [string, string]): [string, ToolListing][] => {
    const { text } = readText(file);
    return text ? [[server, JSON.parse(text)]] : [];
  };
  return new Map(orNothing(() => [...filesOf(workspace)].flatMap(listed)));
}
