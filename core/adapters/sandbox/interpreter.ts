import {
  newQuickJSWASMModuleFromVariant,
  newVariant,
  type QuickJSContext,
  type QuickJSHandle,
} from 'quickjs-emscripten-core';
import { messageOf } from '#core/domain/basics/errors.ts';
import { type JsonObject, parseJson } from '#core/domain/basics/json.ts';
import { type Compiled, compile } from './compile.ts';
import { Drawing } from './draws.ts';
import { type Allocator, Heap, memoryFor } from './heap.ts';
import { callsError, memoryError, STACK_BYTES, timeError } from './limits.ts';
import { PRELUDE } from './prelude.ts';
import type { Image, Script, ScriptError, ScriptOutcome, Slice, SliceResult, ToolRequest } from './types.ts';

/** QuickJS's flags for a module, and for a global script that may use `await`. */
const EVAL_MODULE = 1;
const EVAL_ASYNC_SCRIPT = 128;

interface Progress extends Pick<Slice, 'limits' | 'used'> {
  deadline: number;
  drawing: Drawing;
  requests: ToolRequest[];
  requestBytes: number;
  outcome?: ScriptOutcome;
  /** A limit that was passed. The script cannot catch it. */
  breach?: ScriptError;
  onConsole(line: string): void;
}

/**
 * One QuickJS instance, which keeps nothing between steps: each begins by restoring an image. Every instance
 * boots alike, so its handles are valid in an image that another one saved.
 */
export class Interpreter {
  readonly memoryLimitBytes: number;
  /** A trap has left the instance unusable. */
  broken = false;
  readonly #context: QuickJSContext;
  readonly #heap: Heap;
  readonly #dispatch: QuickJSHandle;
  readonly #fresh: Image;
  #progress!: Progress;

  static async boot(memoryLimitBytes: number): Promise<Interpreter> {
    const { default: variant } = await import('@jitl/quickjs-singlefile-mjs-release-sync');
    const wasmMemory = memoryFor(memoryLimitBytes);
    const quickjs = await newQuickJSWASMModuleFromVariant(newVariant(variant, { wasmMemory }));
    const heap = new Heap(wasmMemory, (quickjs as unknown as { module: Allocator }).module);
    return new Interpreter(quickjs.newContext(), heap, memoryLimitBytes);
  }

  private constructor(context: QuickJSContext, heap: Heap, memoryLimitBytes: number) {
    this.memoryLimitBytes = memoryLimitBytes;
    this.#context = context;
    this.#heap = heap;
    const prelude = context.evalCode(PRELUDE, 'prelude', { type: 'global' }).unwrap();
    this.#dispatch = context.callFunction(prelude, context.undefined, this.#hostFunctions()).unwrap();
    context.runtime.setMaxStackSize(STACK_BYTES);
    context.runtime.setInterruptHandler(() => this.#isOverLimit());
    this.#fresh = heap.save();
  }

  async step(
    { image, event, keepsScope, limits, used, draws }: Slice,
    onConsole: (line: string) => void,
  ): Promise<SliceResult> {
    let advance: () => void;
    if (event.type === 'answer') {
      advance = () => this.#send('answer', event.answers);
    } else {
      try {
        const compiled = await compile(event.script.source);
        advance = () => this.#start(event.script, compiled);
      } catch (error) {
        const failure = { name: 'SyntaxError', message: messageOf(error) };
        return { requests: [], outcome: { ok: false, error: failure }, used, draws };
      }
    }

    this.#heap.restore(image ?? this.#fresh);
    const began = performance.now();
    const deadline = began + limits.timeoutMs - used.timeMs;
    const progress: Progress = {
      limits,
      used,
      deadline,
      drawing: new Drawing(draws),
      requests: [],
      requestBytes: 0,
      onConsole,
    };
    this.#progress = progress;
    try {
      advance();
      const { runtime } = this.#context;
      // In batches, since a chain of promises can swallow the interrupt.
      while (runtime.hasPendingJob() && !this.#isOverLimit()) runtime.executePendingJobs(100);
    } catch (error) {
      this.broken = true;
      progress.breach ??= { name: 'InternalError', message: messageOf(error) };
    }
    used.timeMs += performance.now() - began;

    this.#isOverLimit();
    const { breach, outcome, requests } = progress;
    if (breach) return { requests: [], outcome: { ok: false, error: breach }, used, draws };
    const isOver = outcome && !keepsScope && event.type === 'start' && requests.length === 0;
    return {
      image: isOver ? undefined : this.#heap.save(),
      requests,
      outcome,
      used,
      draws,
      drawn: progress.drawing.fresh,
    };
  }

  #start(script: Script, { code, isModule }: Compiled): void {
    const { kind, contractVersion: version, input, filename } = script;
    this.#send('start', { kind, version, input, tools: toolKeys(script) });
    if (!this.#fits(code)) return;
    const evaluation = this.#context.evalCode(code, filename, isModule ? EVAL_MODULE : EVAL_ASYNC_SCRIPT);
    if (evaluation.error) this.#call('throw', evaluation.error);
    else this.#call(isModule ? 'module' : 'script', evaluation.value);
  }

  #send(event: string, data: unknown): void {
    const json = JSON.stringify(data);
    if (this.#fits(json)) this.#call(event, this.#context.newString(json));
  }

  #call(event: string, value: QuickJSHandle): void {
    const name = this.#context.newString(event);
    const result = this.#context.callFunction(this.#dispatch, this.#context.undefined, name, value);
    // The prelude catches what a script throws, so this is an interrupt or a failed allocation.
    if (result.error && !this.#isOverLimit()) this.#progress.breach = memoryError(this.#progress.limits);
    for (const handle of [name, value, result]) handle.dispose();
  }

  /** Text is copied in and then decoded, and the binding does not check that either allocation succeeds. */
  #fits(text: string): boolean {
    const progress = this.#progress;
    if (!this.#heap.hasRoomFor(2 * Buffer.byteLength(text) + 1024)) progress.breach ??= memoryError(progress.limits);
    return !progress.breach;
  }

  #isOverLimit(): boolean {
    const progress = this.#progress;
    const { limits, used, deadline, requestBytes } = progress;
    if (Math.max(this.#heap.peakBytes, requestBytes) > limits.memoryLimitBytes) progress.breach ??= memoryError(limits);
    if (used.calls > (limits.maxPtcCalls ?? Infinity)) progress.breach ??= callsError(limits);
    if (performance.now() > deadline) progress.breach ??= timeError(limits);
    return progress.breach !== undefined;
  }

  #hostFunctions(): QuickJSHandle {
    const context = this.#context;
    const host = context.newObject();
    const define = (name: string, run: (...args: QuickJSHandle[]) => QuickJSHandle | void): void =>
      context.setProp(host, name, context.newFunction(name, run));
    const textOf = (json: QuickJSHandle): string => JSON.parse(context.getString(json)) as string;

    define('random', () => context.newNumber(this.#progress.drawing.random()));
    define('now', () => context.newNumber(this.#progress.drawing.now()));
    define('log', (json) => {
      const { used, limits } = this.#progress;
      const line = textOf(json);
      const room = limits.maxResultChars - used.consoleChars;
      used.consoleChars += line.length + 1;
      if (room > 0) this.#progress.onConsole(line.slice(0, room));
    });
    define('call', (id, name, args) => {
      const json = context.getString(args);
      this.#progress.used.calls++;
      this.#progress.requestBytes += json.length;
      if (this.#isOverLimit()) return;
      const request = { id: context.getNumber(id), name: context.getString(name) };
      this.#progress.requests.push({ ...request, args: parseJson<JsonObject>(json) });
    });
    define('succeed', (value) => {
      const json = context.getString(value);
      this.#progress.outcome = { ok: true, value: json === '' ? undefined : parseJson(json) };
    });
    define('fail', (name, message, stack) => {
      const line = /^\s+at (?!.*\bprelude:).*?:(\d+)(?::\d+)?\)?$/m.exec(textOf(stack).slice(0, 2000))?.[1];
      const error = { name: textOf(name), message: textOf(message), ...(line && { line: Number(line) }) };
      // With no room left for an error object, QuickJS throws null. Unwinding has freed room again by now.
      if (error.message.startsWith('out of memory') || this.#heap.hasBeenFull)
        this.#progress.breach ??= memoryError(this.#progress.limits);
      this.#progress.outcome = { ok: false, error };
    });
    return host;
  }
}

/** Each key of `tools`, the tool that it calls, and whether it is listed. A tool's own name wins a clash. */
function toolKeys({ toolNames, unlistedToolNames = [] }: Script): [string, string, boolean][] {
  const names = new Set([...toolNames, ...unlistedToolNames]);
  const listed = new Set(toolNames);
  const keys = new Map<string, [string, string, boolean]>();
  for (const name of names) {
    const camel = name.replace(/[-_]([a-z])/g, (_, letter: string) => letter.toUpperCase());
    const key = names.has(camel) || keys.has(camel) ? name : camel;
    keys.set(key, [key, name, listed.has(name)]);
    if (key !== name) keys.set(name, [name, name, false]);
  }
  return [...keys.values()];
}
