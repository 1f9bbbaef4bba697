import type { Command } from 'commander';
import type { ApiCaller } from '#core/api/contract.ts';
import type { Offer } from '#core/api/requests/transfers.ts';
import { createCore } from '#core/features/hosting/create-core.ts';
import type { Core, Workspace } from '#core/workspace/core.ts';
import { completeInterruptedSaves } from '#core/workspace/documents/intents.ts';
import { printable, printableResult } from './printable.ts';

/** What each file in `commands/` exports. */
export interface CommandModule {
  define(command: Command, line: CommandLine): void;
}

interface GlobalOptions {
  repo?: string;
  stateDir?: string;
  json?: boolean;
}

export function warn(_: Workspace, message: string): void {
  console.error(`warning: ${printable(message)}`);
}

/** One invocation: its global options, the core that it opens on demand, and its result. */
export class CommandLine {
  /** The exit code for an error other than misuse. The verification commands use 2, since 1 means RED. */
  failureExitCode = 1;
  readonly #env: NodeJS.ProcessEnv;
  #options: GlobalOptions = {};
  #core?: Core;
  #closing?: Promise<void>;

  constructor(env: NodeJS.ProcessEnv = process.env) {
    this.#env = env;
  }

  configure(options: GlobalOptions): void {
    this.#options = options;
  }

  get json(): boolean {
    return this.#options.json ?? false;
  }

  /** The folder named by `--root` or `--repo`, if any. */
  get root(): string | undefined {
    return this.#options.repo;
  }

  /** The environment, with `--state-dir` applied. */
  get env(): NodeJS.ProcessEnv {
    return { ...this.#env, ...(this.#options.stateDir && { SIGNALBOX_HOME: this.#options.stateDir }) };
  }

  /** Typing a command in a folder is trust, as with `npm run`. */
  get core(): Core {
    return (this.#core ??= createCore({ kind: 'cli', trusts: () => true, onNotice: warn }, this.env));
  }

  get workspace(): Workspace {
    if (!this.core.current) completeInterruptedSaves(this.core.open(this.root ?? '.'));
    return this.core.workspace(this.core.current?.id);
  }

  readonly call: ApiCaller = async (method, input) => this.callWithoutFolder(method, input, this.workspace.id);

  /** For a method that needs no workspace, so that none is opened. */
  readonly callWithoutFolder: ApiCaller = async (...request) =>
    (await import('#core/api/dispatcher.ts')).callerOf(this.core)(...request);

  /** A file that a method has offered, in its parts. */
  async *download({ id, size }: Offer): AsyncGenerator<Buffer> {
    for (let offset = 0; offset < size;) {
      const part = Buffer.from((await this.call('transfers.download', { id, offset })).base64, 'base64');
      offset += part.length;
      yield part;
    }
  }

  /** Writes the result to stdout: `document` under `--json`, else the text. Everything else goes to stderr. */
  print(document: unknown, text: () => string): void {
    const output = this.json ? JSON.stringify(document, null, 2) : printableResult(text());
    if (output !== '') console.log(output);
  }

  fail(message: string, exitCode: number): void {
    process.exitCode = exitCode;
    if (this.json) console.log(JSON.stringify({ error: message }));
    else console.error(`error: ${printable(message)}`);
  }

  /** One part of the work failed, and the rest goes on. */
  warnOfFailure(message: string): void {
    process.exitCode = 1;
    console.error(`error: ${printable(message)}`);
  }

  /** A signal may have begun this before the command ends. */
  async close(): Promise<void> {
    await (this.#closing ??= this.#core?.close());
  }
}
