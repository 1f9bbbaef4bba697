import type * as z from 'zod';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';

/** A built-in tool's arguments. Throws `invalid-arguments`, in words that let a model put its call right. */
export function parseArguments<Schema extends z.ZodType>(
  tool: string,
  schema: Schema,
  args: JsonObject,
): z.output<Schema> {
  // Many models write null for an argument that they mean to leave out.
  const given = Object.fromEntries(Object.entries(args).filter(([, value]) => value !== null));
  const parsed = schema.safeParse(given);
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(({ path, message }) =>
    String(path[0]) in given ? `'${path.join('.')}': ${message}` : `'${path.join('.')}' is required`,
  );
  throw new SignalboxError('invalid-arguments', `Invalid arguments for ${tool}: ${problems.join('; ')}.`);
}
