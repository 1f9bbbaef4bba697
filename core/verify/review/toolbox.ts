import { codeOf } from '#core/domain/basics/errors.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { didYouMean } from '#core/domain/basics/suggest.ts';
import type { ToolDefinition } from '#core/domain/session/model.ts';
import type { Core } from '#core/workspace/core.ts';
import type { AgentTool } from '../declarations/model.ts';
import { checkFileTargets } from '../project/scope.ts';
import { bindBuiltin } from './tools/builtins.ts';
import { runCommandTool } from './tools/command.ts';
import { type BoundTool, describeFor, type Offered, offeredTools, type ToolContext } from './tools/context.ts';
import { hashExecutionPath } from './tools/execution-paths.ts';
import { TEXT_BYTES, textOutput, toolError, type ToolOutput } from './tools/output.ts';
import { recoverSessions } from './tools/session-records.ts';
import { ToolSession } from './tools/session.ts';
import { problemsWith } from './validation.ts';

/** A call's output. After a failure, `detail` may tell the tool's author more than a model is told. */
export type CallOutput = ToolOutput & { detail?: string };

/** The Agent tools of one review, and their sessions. Call one tool at a time, and `close` at the end. */
export class Toolbox {
  readonly offered: Offered<AgentTool>[];
  readonly #context: ToolContext;
  readonly #tools = new Map<string, BoundTool>();
  readonly #sessions = new Map<string, ToolSession>();

  constructor(core: Core, context: Omit<ToolContext, 'core'>) {
    this.#context = { ...context, core };
    this.offered = offeredTools(context.scope, (artifact) => artifact.agentTools);
    for (const offered of this.offered) this.#tools.set(offered.name, this.#bind(offered));
  }

  get definitions(): ToolDefinition[] {
    return [...this.#tools].map(([name, { description, inputSchema }]) => ({ name, description, inputSchema }));
  }

  /** Stops the sessions that a crashed review left, which may hold what this one needs. */
  recover(): Promise<void> {
    return recoverSessions(this.#context.core, this.#context.project.root, this.#context.env);
  }

  /** The digest of each tool's `execution_paths`, those of its session included. */
  async pins(tools = this.offered): Promise<Record<string, Record<string, string>>> {
    const { project, signal } = this.#context;
    const digests = new Map<string, string>();
    const pins: Record<string, Record<string, string>> = {};
    for (const { name, owner, tool } of tools) {
      if (tool.builtin) continue;
      const steps = Object.values((tool.session && owner.agentSessions[tool.session]) || {});
      for (const path of [tool, ...steps].flatMap((each) => each.executionPaths)) {
        const digest = digests.get(path) ?? (await hashExecutionPath(project.root, path, signal));
        digests.set(path, digest);
        pins[name] = { ...pins[name], [path]: digest };
      }
    }
    return pins;
  }

  /** A failed call is an output. Only the end of the review throws. */
  async call(name: string, args: JsonObject): Promise<CallOutput> {
    const { project, scope, signal } = this.#context;
    try {
      signal.throwIfAborted();
      const tool = this.#tools.get(name);
      if (!tool)
        throw toolError(`There is no tool named "${name}".${didYouMean(name.slice(0, 200), this.#tools.keys())}`);
      checkFileTargets(project, scope.values());
      return await callChecked(tool, args);
    } catch (error) {
      signal.throwIfAborted();
      return failedCall(error);
    }
  }

  async close(): Promise<void> {
    const closed = await Promise.allSettled([...this.#sessions.values()].map((session) => session.close()));
    for (const each of closed) if (each.status === 'rejected') throw each.reason;
  }

  #bind({ owner, tool }: Offered<AgentTool>): BoundTool {
    const context = this.#context;
    if (tool.builtin) {
      const bound = bindBuiltin(context, owner, tool);
      return tool.description ? { ...bound, description: describeFor(owner, tool.description) } : bound;
    }
    const key = `${owner.name}/${tool.session}`;
    if (tool.session && !this.#sessions.has(key)) {
      this.#sessions.set(key, new ToolSession(context, owner, tool.session));
    }
    const session = tool.session ? this.#sessions.get(key) : undefined;
    return {
      description: describeFor(owner, tool.description),
      inputSchema: tool.inputSchema,
      run: (args) =>
        session
          ? session.use((sessionDir, signal) => runCommandTool({ ...context, signal }, owner, tool, args, sessionDir))
          : runCommandTool(context, owner, tool, args),
    };
  }
}

export async function callChecked(tool: BoundTool, args: JsonObject): Promise<ToolOutput> {
  if (Buffer.byteLength(JSON.stringify(args)) > TEXT_BYTES) throw toolError('The arguments are larger than 64 KiB.');
  const problems = problemsWith(tool.inputSchema, args);
  if (problems.length > 0) throw toolError(`The arguments are invalid:\n${problems.join('\n')}`);
  return tool.run(args);
}

export function failedCall(error: unknown): CallOutput {
  if (!(error instanceof Error)) throw error;
  // The system's own messages hold absolute paths.
  if (error.name !== 'SignalboxError' || /^E[A-Z0-9]+$/.test(codeOf(error) ?? '')) {
    return { ...textOutput(`The tool failed (${codeOf(error) ?? error.name}).`, true), detail: error.message };
  }
  const detail = typeof error.cause === 'string' && error.cause;
  return { ...textOutput(error.message, true), ...(detail && { detail }) };
}
