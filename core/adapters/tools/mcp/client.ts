import { setTimeout as sleep } from 'node:timers/promises';
import {
  Client,
  computeScopeUnion,
  extractWWWAuthenticateParams,
  InsufficientScopeError,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  SseError,
  type Tool,
} from '@modelcontextprotocol/client';
import { codeOf, messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { describeFailure, wasNeverSent } from '#core/platform/network/failures.ts';
import type { ServerSettings } from '#core/workspace/config/mcp-config.ts';
import type { Workspace } from '#core/workspace/core.ts';
import manifest from '../../../../package.json' with { type: 'json' };
import { SignInNeeded } from '../../oauth/account.ts';
import { tokensOf } from '../../oauth/tokens.ts';
import { type OutsideToolContext, ServerQuestion, toolFailure, type ToolResult } from '../tool.ts';
import { accountOf } from './account.ts';
import { ProcessTransport } from './process-transport.ts';
import { HttpTransport, PostError, serverFetch, SseTransport, STREAM_DROPPED } from './remote-transports.ts';
import { ToolCalls } from './tool-calls.ts';

/** Long enough for `npx` to fetch a server. */
const START_TIMEOUT_MS = 120_000;
const MAX_PAGES = 200;
const UNREADABLE = new Set<unknown>([SdkErrorCode.InvalidResult, SdkErrorCode.UnsupportedResultType]);

export interface ClientEvents {
  onStderr: (text: string) => void;
  onToolsChanged: () => void;
  onChallenge: (response: Response) => void;
  onClose: (why: string) => void;
}

/** One life of one server. This module brings in the SDK, so it is imported on first use. */
export class ServerClient {
  tools: Tool[] = [];
  readonly #workspace: Workspace;
  readonly #name: string;
  readonly #settings: ServerSettings;
  readonly #events: ClientEvents;
  #transport?: ProcessTransport | HttpTransport | SseTransport;
  #calls?: ToolCalls;
  #challenge?: Response;
  #isClosed = false;

  constructor(workspace: Workspace, name: string, settings: ServerSettings, events: ClientEvents) {
    this.#workspace = workspace;
    this.#name = name;
    this.#settings = settings;
    this.#events = events;
  }

  /** Throws `SignInNeeded`, or an error whose message says why, as a clause. */
  async open(): Promise<void> {
    // Some programs exit when their first message is not `initialize`, so one is asked for a later revision only once it
    // has refused that. Over HTTP asking is harmless, though a few servers answer with an error of their own.
    const isHttp = this.#settings.type === 'http';
    try {
      const client = await this.#connect(isHttp ? 'auto' : 'legacy').catch(async (error: unknown) => {
        const isOtherRevision = isHttp
          ? codeOf(error) === SdkErrorCode.EraNegotiationFailed && !wasNeverSent((error as Error).cause)
          : error instanceof ProtocolError;
        if (!isOtherRevision) throw error;
        await this.#transport?.close();
        return this.#connect(isHttp ? 'legacy' : 'auto');
      });
      if (client.getServerCapabilities()?.tools) await this.#listTools(client);
      client.onclose = () => {
        this.#isClosed = true;
        this.#events.onClose(this.#explain('the connection closed'));
      };
    } catch (error) {
      await this.close();
      await this.#requireSignIn(error);
      const mayBeOtherTransport = [400, 404, 405].includes(statusOf(error));
      const hint = mayBeOtherTransport ? ', so check its "url", and whether its "type" is "http" or "sse"' : '';
      throw new Error(this.#explain(error) + hint, { cause: error });
    }
  }

  /** Throws `not-sent` when the server is known not to have taken the call, and otherwise as `OutsideTool.run`. */
  async call(tool: Tool, args: JsonObject, context: OutsideToolContext): Promise<ToolResult> {
    context.signal.throwIfAborted();
    if (!this.#calls || this.#isClosed || this.#ending)
      throw new SignalboxError('not-sent', this.#explain('the connection closed'));
    try {
      return await this.#calls.call(tool, args, context);
    } catch (error) {
      if (error instanceof ServerQuestion) throw error;
      if (error instanceof ProtocolError && error.code !== STREAM_DROPPED) return toolFailure(error.message);
      if (error instanceof SdkError && UNREADABLE.has(error.code))
        return toolFailure('The call ran, but its result is not an MCP result.');
      await this.#requireSignIn(error);
      const status = statusOf(error);
      const isRefused =
        wasNeverSent(error) || codeOf(error) === 'oauth-failed' || (status >= 400 && status < 500 && status !== 408);
      // A call that timed out may be running still, which is harmless only if it changes nothing.
      const needsChecking = codeOf(error) === 'timed-out' && !tool.annotations?.readOnlyHint;
      throw new SignalboxError(
        isRefused ? 'not-sent' : needsChecking ? 'needs-checking' : 'outcome-unknown',
        this.#explain(error),
      );
    }
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    if (this.#transport instanceof HttpTransport) {
      // A courtesy, which a server that has gone away must not hold up.
      await Promise.race([this.#transport.terminateSession().catch(() => {}), sleep(1000, undefined, { ref: false })]);
    }
    await this.#transport?.close();
  }

  async #connect(mode: 'auto' | 'legacy'): Promise<Client> {
    if (this.#isClosed) throw new Error('it was stopped');
    const onChanged = (): void => void this.#listTools(client).then(this.#events.onToolsChanged, () => {});
    const client: Client = new Client(
      { name: 'signalbox', version: manifest.version },
      {
        capabilities: { elicitation: { form: { applyDefaults: true }, url: {} } },
        versionNegotiation: { mode },
        listChanged: { tools: { autoRefresh: false, debounceMs: 0, onChanged } },
        listMaxPages: MAX_PAGES,
      },
    );
    this.#calls = new ToolCalls(client, this.#name, this.#settings.timeoutMs);
    this.#transport = this.#makeTransport();
    await client.connect(this.#transport, { timeout: START_TIMEOUT_MS });
    return client;
  }

  #makeTransport(): ProcessTransport | HttpTransport | SseTransport {
    const settings = this.#settings;
    if (settings.type === 'stdio') return new ProcessTransport(settings, this.#events.onStderr);
    const fetch = serverFetch(this.#workspace, accountOf(this.#name, settings), (response) => {
      this.#challenge = response;
      this.#events.onChallenge(response);
    });
    const [url, options] = [new URL(settings.url), { fetch, requestInit: { headers: settings.headers } }];
    return settings.type === 'sse' ? new SseTransport(url, options, START_TIMEOUT_MS) : new HttpTransport(url, options);
  }

  async #listTools(client: Client): Promise<void> {
    this.tools = (await client.listTools(undefined, { cacheMode: 'bypass' })).tools;
  }

  /** Throws if a sign-in would get past `error`. A scope that is asked for is noted, for whichever process signs in. */
  async #requireSignIn(error: unknown): Promise<void> {
    const account = accountOf(this.#name, this.#settings);
    if (account?.grant !== 'sign_in' || !this.#challenge || ![401, 403].includes(statusOf(error))) return;
    const tokens = tokensOf(this.#workspace);
    const [grant, { scope }] = [tokens.read(account), extractWWWAuthenticateParams(this.#challenge)];
    if (statusOf(error) === 403 && grant) {
      const wanted = computeScopeUnion(grant.scope, scope);
      await tokens.save(account, { ...grant, scope: wanted });
    } else if (statusOf(error) === 403) return;
    throw new SignInNeeded(account);
  }

  get #ending(): string | undefined {
    return this.#transport instanceof ProcessTransport ? this.#transport.ending : undefined;
  }

  #explain(error: unknown): string {
    const status = statusOf(error);
    if (status >= 400)
      return `it answered with HTTP ${status}${status === 401 || status === 403 ? ', so check the key in its "headers"' : ''}`;
    const cause = error instanceof SdkError && error.cause ? error.cause : error;
    return this.#ending ?? (cause instanceof SseError ? messageOf(cause) : describeFailure(cause)).replace(/\.$/, '');
  }
}

/** The HTTP status behind a failure, or 0. */
function statusOf(error: unknown): number {
  if (error instanceof InsufficientScopeError) return 403;
  if (error instanceof SdkHttpError) return error.status;
  return ((error instanceof SseError || error instanceof PostError) && error.code) || 0;
}
