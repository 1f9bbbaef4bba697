import { codeOf, messageOf } from '#core/domain/basics/errors.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import type { Draws } from '#core/domain/session/events.ts';
import { service } from '#core/platform/scope.ts';
import { WorkerPool } from '#core/platform/worker-pool.ts';
import type { Core } from '#core/workspace/core.ts';
import { newSeed } from './draws.ts';
import { timeError } from './limits.ts';
import type {
  Image,
  Script,
  ScriptError,
  ScriptLimits,
  ScriptOutcome,
  ScriptResult,
  Slice,
  SliceResult,
  ToolAnswer,
} from './types.ts';

/** How long past its limit a script may sit in a native call before its worker is terminated. */
const GRACE_MS = 1000;

const CANCELLED: ScriptError = { name: 'AbortError', message: 'The script was stopped.' };
const STUCK: ScriptError = { name: 'TimeoutError', message: 'The script waits for a promise that can never settle.' };

export interface ScriptRun extends Script {
  /** Gets the tool's own name. A rejection rejects the script's promise with the same message. */
  callTool: (name: string, args: JsonObject) => Promise<string>;
  /** Told each time that the script can go no further until one of its open calls is answered. */
  onWait?: (openCalls: number) => void;
  /** Its seed, and what an earlier run read from the clock. */
  draws?: Draws;
  /** Told that it has drawn, with its new readings of the clock, before the calls that follow from that start. */
  onDraws?: (clock: Draws['clock']) => void;
  /** A workflow's `settings` will do. */
  limits: ScriptLimits;
  /** Stops the script where it is, with an `AbortError` result. No more of its calls start. */
  signal: AbortSignal;
  scope?: ScriptScope;
}

/** A global scope that scripts share, one at a time. It is only memory: no worker is tied to it. */
export class ScriptScope {
  image?: Image;
  lastRun: Promise<unknown> = Promise.resolve();
}

/**
 * Runs scripts in QuickJS. A script holds a worker only while it computes: whenever it waits for a tool, its
 * interpreter comes back here as an image, and any worker can take it further.
 */
class Sandbox implements AsyncDisposable {
  readonly #pool = new WorkerPool<Slice, SliceResult>('adapters/sandbox/sandbox');

  /** Never rejects, and never settles while a tool call that the script started is in flight. */
  run(run: ScriptRun): Promise<ScriptResult> {
    const { scope } = run;
    if (!scope) return this.#run(run);
    const result = scope.lastRun.then(() => this.#run(run));
    scope.lastRun = result;
    return result;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#pool[Symbol.asyncDispose]();
  }

  async #run(run: ScriptRun): Promise<ScriptResult> {
    const { kind, source, filename, contractVersion, input, toolNames, unlistedToolNames, signal, scope } = run;
    const script = { kind, source, filename, contractVersion, input, toolNames, unlistedToolNames };
    const { limits } = run;
    const calls = new ToolCalls(run);
    const lines: string[] = [];
    const onReport = (line: string): void => void lines.push(line);
    let step: Slice = {
      image: scope?.image,
      event: { type: 'start', script },
      keepsScope: scope !== undefined,
      limits,
      used: { timeMs: 0, calls: 0, consoleChars: 0 },
      draws: run.draws ?? { seed: newSeed(), clock: [] },
    };
    let outcome: ScriptOutcome | undefined;
    try {
      for (;;) {
        const timeoutMs = limits.timeoutMs - step.used.timeMs + GRACE_MS;
        const result = await this.#pool.run(step, { timeoutMs, signal, onReport });
        step = { ...step, image: result.image, used: result.used, draws: result.draws };
        if (result.drawn) run.onDraws?.(result.drawn);
        outcome = result.outcome ?? outcome;
        for (const { id, name, args } of result.requests) if (!signal.aborted) calls.start(id, name, args);
        // A script that has its result still hears from the calls that it did not await.
        if (outcome?.ok === false || calls.isIdle) break;
        step.event = { type: 'answer', answers: await calls.nextAnswers() };
      }
      if (scope && step.image) scope.image = step.image;
    } catch (error) {
      const isTimeout = codeOf(error) === 'timeout';
      outcome = { ok: false, error: isTimeout ? timeError(limits) : { name: 'Error', message: messageOf(error) } };
    }
    while (!calls.isIdle) await calls.nextAnswers();

    const cutChars = step.used.consoleChars - 1 - limits.maxResultChars;
    if (cutChars > 0) lines.push(`[truncated ${cutChars} chars]`);
    if (signal.aborted) outcome = { ok: false, error: CANCELLED };
    return { ...(outcome ?? { ok: false, error: STUCK }), console: lines };
  }
}

/** The calls of one run that have started and whose answers the script has not been given. */
class ToolCalls {
  readonly #run: ScriptRun;
  readonly #answers: ToolAnswer[] = [];
  #open = 0;
  #wake?: () => void;

  constructor(run: ScriptRun) {
    this.#run = run;
  }

  get isIdle(): boolean {
    return this.#open === 0;
  }

  start(id: number, name: string, args: JsonObject): void {
    this.#open++;
    void Promise.try(this.#run.callTool, name, args)
      .then(
        (text) => this.#answers.push({ id, text }),
        (error: unknown) => this.#answers.push({ id, error: messageOf(error) }),
      )
      .then(() => this.#wake?.());
  }

  async nextAnswers(): Promise<ToolAnswer[]> {
    if (this.#answers.length === 0) this.#run.onWait?.(this.#open);
    while (this.#answers.length === 0) await new Promise<void>((resolve) => (this.#wake = resolve));
    this.#open -= this.#answers.length;
    return this.#answers.splice(0);
  }
}

export const sandboxOf: (core: Core) => Sandbox = service(() => new Sandbox());
