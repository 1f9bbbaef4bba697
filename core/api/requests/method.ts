import type * as z from 'zod';
import type { Core, Workspace } from '#core/workspace/core.ts';

export interface MethodContext {
  readonly core: Core;
  /** The workspace that the request names, else the current one. Reading it throws when none is open. */
  readonly workspace: Workspace;
}

export interface Method<Input extends z.ZodType = z.ZodType, Output = unknown> {
  input: Input;
  handle(input: z.output<Input>, context: MethodContext): Output | Promise<Output>;
}

/** Declares one API method. Its input and output cross transports, so both are plain JSON. */
export function method<Input extends z.ZodType, Output>(
  input: Input,
  handle: (input: z.output<Input>, context: MethodContext) => Output | Promise<Output>,
): Method<Input, Output> {
  return { input, handle };
}
