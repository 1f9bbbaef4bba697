import * as z from 'zod';
import { isObject, type JsonObject } from '#core/domain/basics/json.ts';
import { hasControl, IDENT } from './references.ts';

/** Reports a problem at `path`, below the value that is being checked. */
export type Report = (path: PropertyKey[], message: string) => void;

/** A check that can report any number of problems. It runs only on a value whose parts are all valid. */
export function rules<T>(check: (value: T, report: Report) => void): z.core.$ZodCheck<T> {
  return z.superRefine<T>(
    (value, context) => check(value, (path, message) => context.addIssue({ code: 'custom', path, message })),
    { when: ({ issues }) => issues.length === 0 },
  );
}

/** Explains a key that earlier releases of the format had, where "unknown key" would leave the reader guessing. */
export function removed(advice: string): z.ZodOptional<z.ZodNever> {
  return z.never(`Unknown key: it was removed. ${advice}`).optional();
}

export function distinct(item: z.ZodString): z.ZodArray<z.ZodString> {
  return z
    .array(item)
    .max(64, 'List at most 64 values.')
    .check(
      rules((values: string[], report) => {
        for (const [index, value] of values.entries()) {
          if (values.indexOf(value) < index) report([index], `${JSON.stringify(value)} is listed twice.`);
        }
      }),
    );
}

export function isRelativePath(value: string): boolean {
  return (
    value.length <= 1024 &&
    !/^[A-Za-z]:|\\/.test(value) &&
    !hasControl(value) &&
    value.split('/').every((segment) => !['', '.', '..'].includes(segment))
  );
}

function wholeNumber(max: number): z.ZodNumber {
  const message = `Use a whole number from 1 to ${max}.`;
  return z.number().refine((value) => Number.isInteger(value) && value >= 1 && value <= max, message);
}

export const PATH_RULE =
  'Use a relative path of at most 1024 characters, with "/" between its parts and no ".", ".." or empty part.';

export const ident = z
  .string()
  .regex(IDENT, 'Use 1 to 64 ASCII letters, digits, "_" or "-", starting with a letter or digit.');
export const text = z.string().regex(/\S/, 'The text must not be blank.');
export const oneLine = text.refine((value) => !hasControl(value), 'Control characters are not allowed here.');
export const timeout = wholeNumber(2_147_483_647);
export const count = wholeNumber(Number.MAX_SAFE_INTEGER);
export const args = z.array(z.string().refine((value) => !value.includes('\0'), 'An argument cannot hold NUL.'));
export const paths = distinct(z.string().refine(isRelativePath, PATH_RULE));
/** Passed through as it is, so that no key of the owner's is dropped. */
export const table = z.custom<JsonObject>(isObject, {
  error: ({ input }) => (input ? 'Expected a table.' : undefined),
});
