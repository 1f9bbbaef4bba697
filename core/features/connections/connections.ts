import { tokensOf } from '#core/adapters/oauth/tokens.ts';
import { ApiConnection, openConnection } from '#core/adapters/tools/http/connection.ts';
import { exchange } from '#core/adapters/tools/http/exchange.ts';
import { operationsOf } from '#core/adapters/tools/openapi/operations.ts';
import { messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { type JsonObject, jsonWithin } from '#core/domain/basics/json.ts';
import { spliceToml, spliceTomlTable } from '#core/domain/editing/toml-splice.ts';
import { type ConnectionKind, type ConnectionTable, kindOf } from '#core/domain/resources/connection-table.ts';
import { isBelow, resolveBelow } from '#core/domain/resources/urls.ts';
import type { ToolListing } from '#core/domain/validation/context.ts';
import { configOf } from '#core/workspace/config/config.ts';
import { redactorOf } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { editConfig } from '#core/workspace/documents/edit-config.ts';
import { keysOf } from '#core/workspace/settings/keys.ts';

export interface ConnectionSummary {
  name: string;
  table: ConnectionTable;
  kind: ConnectionKind;
  /** The variable for its secret, and where that secret is now. */
  variable?: string;
  secretSource?: ApiConnection['secretSource'];
  /** Present when it is one to sign in to. */
  isSignedIn?: boolean;
  tools: { name: string; description: string; repeatable: boolean }[];
  problem?: string;
}

/** Contacts nothing. An untrusted folder's descriptions are not read. */
export async function listConnections(workspace: Workspace): Promise<ConnectionSummary[]> {
  const tables = Object.entries((await configOf(workspace)).connections);
  return Promise.all(tables.map(([name, table]) => summaryOf(new ApiConnection(workspace, name, table))));
}

async function summaryOf(connection: ApiConnection): Promise<ConnectionSummary> {
  const { workspace, name, table, variable } = connection;
  const summary: ConnectionSummary = { name, table, kind: kindOf(table), variable, tools: [] };
  if (!workspace.trusted) return summary;
  try {
    summary.secretSource = connection.secretSource;
    if (table.oauth === 'sign_in')
      summary.isSignedIn = summary.secretSource !== 'missing' && tokensOf(workspace).isSignedIn(connection.account!);
    for (const [tool, operation] of table.openapi ? (await operationsOf(connection)).byName : []) {
      const { method, path, summary: about } = operation;
      summary.tools.push({ name: tool, description: about || `${method} ${path}`, repeatable: method === 'GET' });
    }
    return summary;
  } catch (error) {
    return { ...summary, problem: messageOf(error) };
  }
}

/** For validation. Only the tools in `detailed` have their arguments looked up. */
export async function listingOf(workspace: Workspace, name: string, detailed: string[]): Promise<ToolListing> {
  const operations = await operationsOf(await openConnection(workspace, name));
  const argumentsOf = (tool: string): string[] => Object.keys(operations.tool(tool)?.inputSchema.properties ?? {});
  return Object.fromEntries(
    operations.byName.keys().map((tool) => [tool, detailed.includes(tool) ? argumentsOf(tool) : null]),
  );
}

/** Adds a connection, or with `replace` changes it. Only the keys that differ are written, and `secret` goes to the key store. */
export async function saveConnection(
  workspace: Workspace,
  { name, values, secret, replace }: { name: string; values: JsonObject; secret?: string; replace?: boolean },
): Promise<void> {
  editConfig(workspace, (text, { connections }) => {
    const old = Object.hasOwn(connections, name) ? (connections[name] as JsonObject) : undefined;
    if (old && !replace)
      throw new SignalboxError('name-taken', `There is already a connection "${name}". Choose another name.`);
    return spliceTomlTable(text, ['connections', name], old, values);
  });
  const connection = new ApiConnection(workspace, name, (await configOf(workspace)).connections[name]!);
  if (secret?.trim()) await keysOf(workspace.core).set(...connection.keyPlace, secret.trim());
  workspace.changed('mcp');
}

export async function removeConnection(workspace: Workspace, name: string): Promise<void> {
  const { connections } = await configOf(workspace);
  if (!Object.hasOwn(connections, name)) return;
  editConfig(workspace, (text) => spliceToml(text, ['connections', name], undefined));
  await keysOf(workspace.core).remove(new ApiConnection(workspace, name, connections[name]!).keyPlace[0]);
  await tokensOf(workspace).signOut({ of: 'connection', name });
}

/** Makes one GET, of the connection's `test` address or else of its `url`. */
export async function testConnection(workspace: Workspace, name: string): Promise<{ ok: boolean; message: string }> {
  const verdict = (ok: boolean, message: string) => ({ ok, message: redactorOf(workspace)(message) });
  try {
    const connection = await openConnection(workspace, name);
    const { url: base, test } = connection.table;
    const url = new URL(resolveBelow(base, test ?? ''));
    if (!isBelow(base, url)) return verdict(false, `The test address must be below ${base}.`);
    const context = {
      signal: AbortSignal.any([workspace.closing, AbortSignal.timeout(20_000)]),
      refusalOf: () => 'It leaves the connection.',
    };
    const { text } = await exchange(workspace, { url, method: 'GET', headers: {}, connection }, context);
    const status = text.startsWith('{') && Number(jsonWithin(text)?.status);
    if (!status) return verdict(false, text.replace(/^Error: /, ''));
    const answer = `${url.href} answered with HTTP ${status}`;
    if (status === 401 || status === 403) return verdict(false, `${answer}: it refused the credential.`);
    // Few APIs serve anything at their root.
    if (test === undefined && (status === 404 || status === 405))
      return verdict(
        true,
        `${answer}. The server is there. To prove the credential too, give a test address that needs it.`,
      );
    return verdict(status < 300, `${answer}.`);
  } catch (error) {
    return verdict(false, messageOf(error));
  }
}
