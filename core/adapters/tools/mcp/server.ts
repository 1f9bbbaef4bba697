import type { Tool } from '@modelcontextprotocol/client';
import { codeOf, fromErrorData, messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { unlessAborted } from '#core/platform/deadlines.ts';
import { cleanOutput } from '#core/platform/process/output.ts';
import { secretsIn } from '#core/platform/secrets.ts';
import type { ServerSettings } from '#core/workspace/config/mcp-config.ts';
import { redactorOf, secretsOf } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { SignInNeeded } from '../../oauth/account.ts';
import type { OutsideToolContext, ToolResult } from '../tool.ts';
import type { ServerClient } from './client.ts';

const STDERR_CHARS = 16_000;
/** A chatty server refreshes the view no more often than this. */
const NOTIFY_MS = 250;

export type ServerStatus = 'stopped' | 'starting' | 'running' | 'failed';

interface Life {
  /** The settings that it began with, as JSON. */
  key: string;
  client: Promise<ServerClient>;
  opened: Promise<ServerClient>;
}

/** One entry of `.mcp.json`. It starts when it is needed, and again after it has crashed or its settings changed. */
export class McpServer {
  status: ServerStatus = 'stopped';
  problem?: string;
  /** The answer in which it last asked for a sign-in. */
  challenge?: Response;
  /** As last listed, which outlasts a stop. */
  tools: Tool[] = [];
  readonly #workspace: Workspace;
  readonly #name: string;
  #life?: Life;
  #stopping: Promise<unknown> = Promise.resolve();
  #stderr = '';
  #notifying?: NodeJS.Timeout;

  constructor(workspace: Workspace, name: string) {
    this.#workspace = workspace;
    this.#name = name;
  }

  /** The end of what the server has written there, with secrets masked. */
  get stderr(): string {
    return this.#readable(this.#stderr);
  }

  connect(settings: ServerSettings): Promise<ServerClient> {
    this.#workspace.closing.throwIfAborted();
    const key = JSON.stringify(settings);
    if (this.#life?.key === key) return this.#life.opened;

    let written = '';
    const isCurrent = (): boolean => this.#life === life;
    const client = Promise.all([import('./client.ts'), this.stop()]).then(([{ ServerClient }]) => {
      const made: ServerClient = new ServerClient(this.#workspace, this.#name, settings, {
        onStderr: (text) => {
          written = (written + text).slice(-STDERR_CHARS);
          this.#log(text);
        },
        onToolsChanged: () => isCurrent() && this.#show(this.status, made.tools),
        onChallenge: (response) => void (this.challenge = response),
        onClose: (why) => isCurrent() && this.status === 'running' && this.#fail(`stopped: ${why}`),
      });
      return made;
    });
    const open = async (): Promise<ServerClient> => {
      try {
        const made = await client;
        if (isCurrent()) await made.open();
        if (!isCurrent()) throw new Error('it was stopped');
        this.#show('running', made.tools);
        return made;
      } catch (error) {
        if (error instanceof SignInNeeded) {
          if (isCurrent()) void this.stop();
          throw error;
        }
        const what = `could not start: ${messageOf(error)}`;
        if (isCurrent()) this.#fail(what);
        const lastWords = this.#readable(written).trim().slice(-600);
        throw new SignalboxError('mcp-unavailable', this.#say(what) + (lastWords && ` It wrote:\n${lastWords}`));
      }
    };
    const life: Life = { key, client, opened: open() };
    this.#life = life;
    const given = settings.type === 'stdio' ? settings.env : settings.headers;
    for (const { name, value } of secretsIn(given)) secretsOf(this.#workspace).add(value, name);
    this.#show('starting');
    return life.opened;
  }

  async call(settings: ServerSettings, tool: Tool, args: JsonObject, context: OutsideToolContext): Promise<ToolResult> {
    for (let isRetry = false; ; isRetry = true) {
      const opened = this.connect(settings);
      // Others may be waiting for the same start.
      const client = await unlessAborted(opened, context.signal);
      try {
        return await client.call(tool, args, context);
      } catch (error) {
        const code = codeOf(error);
        if (code === 'outcome-unknown' || code === 'needs-checking') {
          throw fromErrorData({ code, message: this.#say(`did not finish '${tool.name}': ${messageOf(error)}`) });
        }
        if (code !== 'not-sent') throw error;
        if (isRetry)
          throw new SignalboxError('mcp-unavailable', this.#say(`did not take the call: ${messageOf(error)}`));
        // A server that has restarted no longer knows this client.
        if (this.#life?.opened === opened) await this.stop();
      }
    }
  }

  async stop(): Promise<void> {
    const life = this.#life;
    this.#life = undefined;
    if (life) {
      this.#stopping = Promise.allSettled([this.#stopping, life.client.then((client) => client.close())]);
    }
    if (this.status !== 'stopped') this.#show('stopped');
    await this.#stopping;
  }

  #fail(what: string): void {
    this.#life = undefined;
    this.#show('failed');
    this.problem = this.#say(what);
  }

  #show(status: ServerStatus, tools = this.tools): void {
    this.status = status;
    this.tools = tools;
    this.problem = undefined;
    this.#workspace.changed('mcp');
  }

  #log(text: string): void {
    this.#stderr = (this.#stderr + text).slice(-STDERR_CHARS);
    if (this.#notifying) return;
    this.#notifying = setTimeout(() => {
      this.#notifying = undefined;
      this.#workspace.changed('mcp');
    }, NOTIFY_MS).unref();
  }

  #readable(tail: string): string {
    const text = this.#mask(cleanOutput(Buffer.from(tail)));
    // A line that was cut could begin with the end of a secret.
    return tail.length < STDERR_CHARS ? text : text.replace(/^.*\n?/, '');
  }

  #say(what: string): string {
    return this.#mask(`The MCP server "${this.#name}" ${what}.`);
  }

  #mask(text: string): string {
    return redactorOf(this.#workspace)(text);
  }
}
