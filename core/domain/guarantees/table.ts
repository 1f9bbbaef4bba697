import * as z from 'zod';
import { normalisePath } from '../resources/paths.ts';
import { CONTROL_TOOLS } from '../resources/tool-names.ts';
import { referencesIn } from '../workflow/references.ts';

const filled = z.string().regex(/\S/, 'The text must not be empty.');
const glob = filled.refine(
  (text) => referencesIn(text).length === 0,
  'A guarantee holds whatever the variables are, so it cannot refer to one.',
);
const path = glob.refine(
  (text) => !text.includes('\\') && normalisePath(text),
  'Give a path as the agent sees it, with "/" between folders, such as "payments/**".',
);
const listOf = <Item extends z.ZodType>(item: Item) =>
  z.preprocess((value) => (Array.isArray(value) ? value : [value]), z.array(item).min(1, 'The list is empty.'));

const table = z.strictObject({
  workflow: filled,
  tool: filled
    .regex(/^(\*|[^*]+__\*|[^*]+)$/, 'Name one tool, all of a server as "bank__*", or all as "*".')
    .refine((tool) => !CONTROL_TOOLS.includes(tool), 'A control is no effect. Deny it under "tools.forbid".')
    .optional(),
  connection: filled.optional(),
  paths: listOf(path).optional(),
  args: z.record(z.string(), listOf(z.union([glob, z.number(), z.boolean()]).transform(String))).optional(),
  writes: listOf(path).optional(),
  never: z.literal(true).optional(),
  after: filled.optional(),
  after_check: filled.optional(),
  after_reading: listOf(path).optional(),
  at_most: z.int().min(1, 'For no call at all, write "never = true".').optional(),
  per: z.enum(['approval', 'session']).optional(),
});

/** One of `[[guarantees]]`. */
export type Guarantee = z.output<typeof table>;

export const guaranteeTable = table.superRefine((guarantee, context) => {
  const refuse = (key: keyof Guarantee, message: string): void =>
    context.addIssue({ code: 'custom', path: [key], message });
  const rules = (['never', 'after', 'after_check', 'after_reading', 'at_most'] as const).filter(
    (key) => key in guarantee,
  );
  if (rules.length === 0) refuse('never', 'Say what holds: never, after, after_check, after_reading or at_most.');
  if (guarantee.never && rules[1]) refuse(rules[1], 'This adds nothing to "never".');
  if (guarantee.tool && guarantee.writes) refuse('writes', 'This covers every tool, so it does not go with "tool".');
  for (const key of ['connection', 'paths', 'args'] as const) {
    if (key in guarantee && !guarantee.tool) refuse(key, 'This needs "tool" beside it.');
  }
  if (guarantee.per && !guarantee.at_most) refuse('per', 'This needs "at_most" beside it.');
  if (guarantee.per === 'approval' && !guarantee.after) refuse('per', 'Name the approval\'s state with "after".');
});
