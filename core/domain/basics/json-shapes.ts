import * as z from 'zod';
import type { Json, JsonObject } from './json.ts';

/** For what was read as JSON, YAML or TOML, and so need only be there. `z.json()` would refuse a long integer. */
export const jsonValue = z
  .unknown()
  .refine((value) => value !== undefined, { error: 'A value is needed.', abort: true }) as z.ZodType<Json, Json>;
export const jsonObject: z.ZodType<JsonObject, JsonObject> = z.record(z.string(), jsonValue);
