import { join } from 'node:path';
import type { Tool } from '@modelcontextprotocol/client';
import { messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { getOrMake } from '#core/domain/basics/maps.ts';
import { didYouMean } from '#core/domain/basics/suggest.ts';
import { MCP_FILE, serverEntriesIn } from '#core/domain/resources/mcp-file.ts';
import type { PathArguments } from '#core/domain/resources/tool-names.ts';
import { isLoopback } from '#core/domain/resources/urls.ts';
import { maskedValue } from '#core/platform/masks.ts';
import { service } from '#core/platform/scope.ts';
import { withoutKeys } from '#core/platform/secrets.ts';
import { watchedFile } from '#core/platform/watched-file.ts';
import { keepListing } from '#core/workspace/catalog/listings.ts';
import { type Config, configOf } from '#core/workspace/config/config.ts';
import { checkEntry, type ServerSettings, settingsOf } from '#core/workspace/config/mcp-config.ts';
import { secretsOf } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';
import type { Account } from '../../oauth/account.ts';
import { tokensOf } from '../../oauth/tokens.ts';
import { byToolName, type FileToolResult, type OutsideTool, type OutsideToolContext, toolFailure } from '../tool.ts';
import { accountOf } from './account.ts';
import { isRepeatable } from './messages.ts';
import { protectedPathIn } from './path-arguments.ts';
import { McpServer, type ServerStatus } from './server.ts';
import { SessionPaths } from './session-paths.ts';
import { undeclaredPathRefusal } from './undeclared-paths.ts';

export interface ServerSummary {
  name: string;
  /** The command line or URL, with `${…}` as written. */
  target: string;
  status: ServerStatus;
  problem?: string;
  /** Present once it has asked for a sign-in, or has one. */
  signIn?: 'needed' | 'done';
  stderr: string;
  /** Empty until the server has run. */
  tools: { name: string; description: string; inputSchema: JsonObject; repeatable: boolean }[];
}

/** The servers of a workspace's `.mcp.json`. Nothing starts, and the SDK is not loaded, until tools are asked for. */
class McpServers implements AsyncDisposable {
  readonly #workspace: Workspace;
  readonly #entries: () => JsonObject;
  readonly #servers = new Map<string, McpServer>();
  readonly #calls = new Set<Promise<unknown>>();
  readonly #built = new WeakMap<Tool[], { config: Config; tools: OutsideTool[] }>();

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
    this.#entries = watchedFile(join(workspace.root, MCP_FILE), (text) => {
      const entries = serverEntriesIn(text);
      for (const [name, server] of this.#servers) if (!Object.hasOwn(entries, name)) void server.stop();
      return entries;
    });
  }

  /** Starts the server if need be. The same array until its tools or `signalbox.toml` change. */
  async tools(name: string): Promise<OutsideTool[]> {
    const settings = this.#settings(name);
    const config = await configOf(this.#workspace);
    const { tools: listed } = await this.#server(name).connect(settings);
    const built = this.#built.get(listed);
    if (built?.config === config) return built.tools;
    const tools = [...byToolName(name, listed)].map(([toolName, tool]): OutsideTool => {
      const { repeatable, ...definition } = describe(toolName, tool);
      const paths = config.tools[toolName]?.paths;
      const about = { name: toolName, readsOnly: tool.annotations?.readOnlyHint === true };
      return {
        ...definition,
        repeatable: () => repeatable,
        writes: !about.readsOnly,
        refusal: (args) =>
          paths ? undefined : undeclaredPathRefusal(this.#workspace, this.#settings(name), about, args),
        run: (args, context) => {
          const call = this.#call(name, tool, paths ?? {}, args, context);
          this.#calls.add(call);
          return call.finally(() => this.#calls.delete(call));
        },
      };
    });
    this.#built.set(listed, { config, tools });
    keepListing(this.#workspace, name, tools);
    return tools;
  }

  async #call(
    name: string,
    tool: Tool,
    paths: PathArguments,
    args: JsonObject,
    context: OutsideToolContext,
  ): Promise<FileToolResult> {
    const settings = this.#settings(name);
    const own = new SessionPaths(context.files, paths, args);
    const refusal = protectedPathIn(this.#workspace, settings, paths, own);
    if (refusal) return toolFailure(refusal);
    const [lent] = own.lent;
    if (lent && settings.type !== 'stdio' && !isLoopback(settings.url)) {
      return toolFailure(`'${lent.path}' is a file of this session, which a server on another computer cannot open.`);
    }
    own.prepare();
    return own.settle(await this.#server(name).call(settings, tool, own.args, context));
  }

  /** What a sign-in to this server starts from. The server is asked first, since its refusal may say where to sign in. */
  async signInOf(name: string): Promise<{ account?: Account; challenge?: Response }> {
    const account = accountOf(name, this.#settings(name));
    if (account) await this.start(name).catch(() => {});
    return { account, challenge: this.#server(name).challenge };
  }

  async start(name: string): Promise<void> {
    const settings = this.#settings(name);
    const { tools } = await this.#server(name).connect(settings);
    keepListing(this.#workspace, name, describeAll(name, tools));
  }

  async stop(name: string): Promise<void> {
    await this.#servers.get(name)?.stop();
  }

  list(): ServerSummary[] {
    const { redact } = secretsOf(this.#workspace).masks;
    const shown = (text: string): string => redact(withoutKeys(text));
    return Object.entries(this.#entries()).map(([name, written]) => {
      const { status, problem, challenge, stderr, tools: listed } = this.#server(name);
      const summary = {
        name,
        target: '',
        status,
        problem,
        stderr,
        tools: maskedValue(describeAll(name, listed), shown),
      };
      try {
        const entry = checkEntry(name, written);
        summary.target = shown('url' in entry ? entry.url : [entry.command, ...entry.args].join(' '));
        // An untrusted folder's .env is not read, so a variable cannot be called missing yet.
        const account = this.#workspace.trusted && accountOf(name, settingsOf(this.#workspace, name, written));
        if (!account || account.grant !== 'sign_in') return summary;
        return { ...summary, signIn: tokensOf(this.#workspace).isSignedIn(account) ? 'done' : challenge && 'needed' };
      } catch (error) {
        return { ...summary, status: status === 'running' ? status : 'failed', problem: messageOf(error) };
      }
    });
  }

  async stopAfterCalls(): Promise<void> {
    await Promise.allSettled(this.#calls);
    if (!this.#workspace.trusted) await this[Symbol.asyncDispose]();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all([...this.#servers.values()].map((server) => server.stop()));
  }

  /** Read for each use, so that an edit or a loss of trust binds the next call. */
  #settings(name: string): ServerSettings {
    this.#workspace.requireTrust(`use the MCP server "${name}"`);
    const entries = this.#entries();
    if (Object.hasOwn(entries, name)) return settingsOf(this.#workspace, name, entries[name]);
    const hint = didYouMean(name, Object.keys(entries));
    throw new SignalboxError('unknown-mcp-server', `There is no server "${name}" in ${MCP_FILE}.${hint}`);
  }

  #server(name: string): McpServer {
    return getOrMake(this.#servers, name, () => new McpServer(this.#workspace, name));
  }
}

function describeAll(server: string, tools: Tool[]): ServerSummary['tools'] {
  return [...byToolName(server, tools)].map(([name, tool]) => describe(name, tool));
}

function describe(name: string, tool: Tool): ServerSummary['tools'][number] {
  const { description = '', inputSchema } = tool;
  return { name, description, inputSchema: inputSchema as JsonObject, repeatable: isRepeatable(tool) };
}

export const mcpOf: (workspace: Workspace) => McpServers = service((workspace: Workspace) => new McpServers(workspace));
