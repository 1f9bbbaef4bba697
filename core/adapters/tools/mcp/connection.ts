import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { SseError } from '@modelcontextprotocol/sdk/client/sse.js';
import { StreamableHTTPClientTransport, StreamableHTTPError } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import {
  type CallToolResult,
  CallToolResultSchema,
  ErrorCode,
  ListToolsResultSchema,
  McpError,
  type Tool,
  ToolListChangedNotificationSchema,
} from '@modelcontextprotocol/sdk/types.js';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { describeFailure, wasNeverSent } from '#core/platform/network.ts';
import type { ServerSettings } from '#core/workspace/config/mcp-config.ts';
import manifest from '../../../../package.json' with { type: 'json' };
import type { ToolResult } from '../tool.ts';
import { withResultTexts } from './exact-results.ts';
import { ProcessTransport } from './process-transport.ts';
import { PostError, SseTransport } from './sse-transport.ts';

/** Long enough for `npx` to fetch a server. */
const START_TIMEOUT_MS = 120_000;
const MAX_PAGES = 200;

type Transport = ProcessTransport | StreamableHTTPClientTransport | SseTransport;

export interface ConnectionEvents {
  onStderr: (text: string) => void;
  onToolsChanged: () => void;
  onClose: (why: string) => void;
}

/** One life of one server. This module brings in the SDK, so it is imported on first use. */
export class Connection {
  tools: Tool[] = [];
  readonly #client = new Client({ name: 'signalbox', version: manifest.version });
  readonly #transport: Transport;
  readonly #timeoutMs: number;
  #isClosed = false;

  constructor(settings: ServerSettings, { onStderr, onToolsChanged, onClose }: ConnectionEvents) {
    this.#timeoutMs = settings.timeoutMs;
    this.#transport = transportFor(settings, onStderr);
    this.#client.onclose = () => {
      this.#isClosed = true;
      onClose(this.#explain('the connection closed'));
    };
    this.#client.setNotificationHandler(ToolListChangedNotificationSchema, () =>
      this.#listTools().then(onToolsChanged),
    );
  }

  /** Throws an error whose message says why, as a clause. */
  async open(): Promise<void> {
    try {
      await this.#client.connect(this.#transport, { timeout: START_TIMEOUT_MS });
      if (this.#client.getServerCapabilities()?.tools) await this.#listTools();
    } catch (error) {
      await this.close();
      const mayBeOtherTransport = [400, 404, 405].includes(statusOf(error));
      const hint = mayBeOtherTransport ? ', so check its "url", and whether its "type" is "http" or "sse"' : '';
      throw new Error(this.#explain(error) + hint, { cause: error });
    }
  }

  /** Throws `not-sent` when the server is known not to have taken the call, and otherwise as `OutsideTool.run`. */
  async call(name: string, args: JsonObject, signal: AbortSignal): Promise<ToolResult> {
    signal.throwIfAborted();
    if (this.#isClosed || this.#ending) throw new SignalboxError('not-sent', this.#explain('the connection closed'));
    try {
      // Not `callTool`, whose check of the output would report a call that took effect as refused.
      const result = await this.#client.request(
        { method: 'tools/call', params: { name, arguments: args } },
        CallToolResultSchema,
        // A signal of its own: the SDK never stops listening, and would cancel the call long after its end.
        { signal: AbortSignal.any([signal]), timeout: this.#timeoutMs, resetTimeoutOnProgress: true, onprogress() {} },
      );
      return { text: textOf(result), ...(result.isError && { isError: true }) };
    } catch (error) {
      const isTimeout = error instanceof McpError && error.code === Number(ErrorCode.RequestTimeout);
      if (error instanceof McpError && !isTimeout && !this.#isClosed && !signal.aborted) {
        return { text: `Error: ${error.message}`, isError: true };
      }
      const status = statusOf(error);
      const isRefused = wasNeverSent(error) || (status >= 400 && status < 500 && status !== 408);
      if (isTimeout && !signal.aborted)
        throw new SignalboxError('timed-out', this.#explain(`it gave no answer in ${this.#timeoutMs} ms`));
      const why = signal.aborted ? 'the call was cancelled' : this.#explain(error);
      throw new SignalboxError(isRefused ? 'not-sent' : 'outcome-unknown', why);
    }
  }

  async close(): Promise<void> {
    if (this.#transport instanceof StreamableHTTPClientTransport) {
      // A courtesy, which a server that has gone away must not hold up.
      await Promise.race([this.#transport.terminateSession().catch(() => {}), sleep(1000, undefined, { ref: false })]);
    }
    await this.#transport.close();
  }

  async #listTools(): Promise<void> {
    const tools: Tool[] = [];
    let cursor: string | undefined;
    for (let pages = 0; pages === 0 || cursor; pages++) {
      if (pages === MAX_PAGES) throw new Error(`its list of tools has over ${MAX_PAGES} pages`);
      const page = await this.#client.request({ method: 'tools/list', params: { cursor } }, ListToolsResultSchema);
      tools.push(...page.tools);
      cursor = page.nextCursor;
    }
    this.tools = tools.filter(({ execution }) => execution?.taskSupport !== 'required');
  }

  get #ending(): string | undefined {
    return this.#transport instanceof ProcessTransport ? this.#transport.ending : undefined;
  }

  #explain(error: unknown): string {
    const status = statusOf(error);
    if (status < 400) return this.#ending ?? describeFailure(error);
    const hint = status === 401 || status === 403 ? ', so check the key in its "headers"' : '';
    return `it answered with HTTP ${status}${hint}${status === 401 ? ' (Signalbox does not sign in with OAuth)' : ''}`;
  }
}

function transportFor(settings: ServerSettings, onStderr: ConnectionEvents['onStderr']): Transport {
  if (settings.type === 'stdio') return new ProcessTransport(settings, onStderr);
  const { type, url, headers } = settings;
  return type === 'sse'
    ? new SseTransport(new URL(url), headers, START_TIMEOUT_MS)
    : new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers }, fetch: withResultTexts(fetch) });
}

/** The HTTP status behind a failure, or 0. */
function statusOf(error: unknown): number {
  const hasStatus = error instanceof StreamableHTTPError || error instanceof SseError || error instanceof PostError;
  return (hasStatus && error.code) || 0;
}

function textOf({ content, structuredContent }: CallToolResult): string {
  if (content.length === 0 && structuredContent) return JSON.stringify(structuredContent);
  const parts = content.map((part) => {
    if (part.type === 'text') return part.text;
    if (part.type === 'resource_link') return `[${part.name}](${part.uri})`;
    if (part.type !== 'resource') return `[${part.mimeType} data, not shown]`;
    return 'text' in part.resource ? part.resource.text : `[${part.resource.uri}: binary data, not shown]`;
  });
  return parts.join('\n');
}
