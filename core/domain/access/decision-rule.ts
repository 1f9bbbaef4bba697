import * as z from 'zod';
import { durationMs } from '../basics/duration.ts';
import { normalisePath, pathFormIssue, zoneOf } from '../resources/paths.ts';
import { VARIABLE_NAME } from '../workflow/variables.ts';

const filled = z.string().regex(/\S/, 'The text must not be empty.');
const duration = z
  .string()
  .refine((text) => durationMs(text) > 0, 'Give a length of time, such as "30m", "4h", "1d" or "2w".');

function isSessionFile(path: string): boolean {
  return normalisePath(path) === path && !pathFormIssue(path) && !/[*?]/.test(path) && zoneOf(path) !== 'internal';
}

const editable = filled.refine(
  (name) => VARIABLE_NAME.test(name) || isSessionFile(name),
  'Name a variable, such as "amount", or one file of the session, such as "scratchpad/reply.md".',
);

/** `[decisions."<workflow>.<state>"]` or, for a sign-off, `[decisions."<artifact>/<eval>"]`. */
export const decisionTable = z.strictObject({
  /** For what has no `approvers` in `workflow.yaml`. */
  approvers: z.array(filled).optional(),
  approvals: z.int().min(1, 'The number must be at least 1.').max(20, 'The number is at most 20.').optional(),
  not_starter: z.boolean().optional(),
  editable: z.array(editable).optional(),
  remind_after: duration.optional(),
  escalate: z.strictObject({ after: duration, to: z.array(filled).min(1, 'Name a person or a group.') }).optional(),
  expire: z.strictObject({ after: duration, to: filled }).optional(),
});

export type DecisionRule = z.output<typeof decisionTable>;

export function ruleNameIssue(name: string): string | undefined {
  const isNamed = /^[^.\s]+\.[^.\s]+$|^\S+\/\S+$/.test(name);
  return isNamed ? undefined : 'Name a rule in quotes, as [decisions."workflow.state"] or [decisions."artifact/eval"].';
}
