import type * as z from 'zod';
import type { Permission, Principal } from '#core/domain/access/principal.ts';
import type { Core, Workspace } from '#core/workspace/core.ts';

export interface MethodContext {
  readonly core: Core;
  readonly principal: Principal;
  /** The workspace that the request names. Reading it throws when it names none that is open. */
  readonly workspace: Workspace;
}

export interface Method<Input extends z.core.$ZodType = z.core.$ZodType, Output = unknown> {
  permission: Permission;
  input: Input;
  handle(input: z.output<Input>, context: MethodContext): Output | Promise<Output>;
}

/** Declares one API method. Its input and output cross transports, so both are plain JSON. */
export function method<Input extends z.core.$ZodType, Output>(
  permission: Permission,
  input: Input,
  handle: (input: z.output<Input>, context: MethodContext) => Output | Promise<Output>,
): Method<Input, Output> {
  return { permission, input, handle };
}
