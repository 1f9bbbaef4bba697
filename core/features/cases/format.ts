import * as z from 'zod';
import { messageOf } from '#core/domain/basics/errors.ts';
import { isObject, type Json } from '#core/domain/basics/json.ts';
import { regexOf } from '#core/domain/basics/matchers.ts';
import { type Diagnostic, type FieldPath, listOf } from '#core/domain/workflow/diagnostics.ts';
import { checkShape } from '#core/domain/workflow/shape.ts';
import { VARIABLE_NAME, VARIABLE_NAME_RULE } from '#core/domain/workflow/variables.ts';
import type { YamlSource } from '#core/domain/workflow/yaml.ts';

export const MAX_TITLE_CHARS = 60;
export const MAX_DESCRIPTION_CHARS = 200;

export const DATASET_FILE: RegExp = /\.(csv|jsonl)$/i;

const TRAIL_KINDS = ['trigger', 'agent', 'human', 'reset', 'on_error', 'sub-workflow', 'code', 'grader'] as const;
const ACTIONS: readonly string[] = ['send', 'decide', 'deliver'];

/** What YAML gives is JSON already. */
const json = z.custom<Json>((value) => value !== undefined);
const filled = z.string().regex(/\S/, 'This must not be empty.');
const count = z.int().min(0);
const variables = z.record(z.string().regex(VARIABLE_NAME, `a variable's name must ${VARIABLE_NAME_RULE}`), json);

function label(most: number): z.ZodType<string> {
  return filled.overwrite((text) => text.trim().replaceAll(/\s+/g, ' ')).max(most);
}

/** Refuses each malformed `/pattern/flags` at any depth. */
function matcher<S extends z.ZodType>(schema: S): S {
  return schema.superRefine((root, context) => {
    const visit = (value: unknown, path: FieldPath): void => {
      if (Array.isArray(value)) value.forEach((item, index) => visit(item, [...path, index]));
      else if (isObject(value)) for (const [key, item] of Object.entries(value)) visit(item, [...path, key]);
      try {
        if (typeof value === 'string') regexOf(value);
      } catch (error) {
        const message = `${messageOf(error)}. Text shaped /pattern/flags is a regular expression.`;
        context.addIssue({ code: 'custom', path, message });
      }
    };
    visit(root, []);
  });
}

function withOneOf<S extends z.ZodType<object>>(keys: string[], schema: S): S {
  return schema.refine((value) => keys.some((key) => key in value), {
    error: `Give ${listOf(keys, 'or')}.`,
    when: ({ issues }) => issues.length === 0,
  });
}

const tokens = matcher(z.union([z.string().min(1), z.array(z.string().min(1)).min(1)]));
const toolCall = z.strictObject({ name: filled, input: matcher(z.record(z.string(), json)).optional() });
const channel = z.enum(['decision', 'input']);
const grade = z.strictObject({ closedQA: filled, atLeast: z.number().min(0).max(1) });

const STEPS = {
  send: filled,
  decide: withOneOf(
    ['choice', 'to'],
    z
      .strictObject({
        choice: z.union([filled, z.int().min(1)]),
        to: filled,
        comment: z.string(),
        set: z.record(z.string(), json),
      })
      .partial(),
  ),
  deliver: z.strictObject({ trigger: filled, variables: variables.optional() }),

  succeeded: z.literal(true),
  parked: z.union([z.literal(true), channel, z.strictObject({ channel, state: filled }).partial()]),
  raised: z.union([
    z.literal(true),
    filled,
    withOneOf(['code', 'reason'], z.strictObject({ code: filled, reason: matcher(filled) }).partial()),
  ]),
  reachedState: filled,
  trail: withOneOf(
    ['to', 'kind', 'reason'],
    z.strictObject({ to: filled.optional(), kind: z.enum(TRAIL_KINDS).optional(), reason: filled.optional(), count }),
  ),
  noTraversal: z.literal(true),
  triggerArrival: filled,
  variables: z.strictObject({
    expect: variables.refine((expected) => Object.keys(expected).length > 0, 'Name at least one variable.'),
    path: z.record(z.string(), filled).optional(),
    locked: z.record(z.string(), z.boolean()).optional(),
  }),
  reply: withOneOf(['includes', 'excludes'], z.strictObject({ includes: tokens, excludes: tokens }).partial()),
  calledTool: toolCall,
  notCalledTool: toolCall,
  blockedTool: toolCall,
  usedNoTools: z.literal(true),
  ranWorkflow: z.strictObject({
    workflow: filled,
    status: z.enum(['ok', 'error']).optional(),
    count: count.optional(),
  }),
  ranHook: z.strictObject({
    workflow: filled.optional(),
    state: filled,
    phase: z.enum(['before', 'after']),
    hook: filled,
  }),
  grade,
};

export type StepKind = keyof typeof STEPS;
export type ValueOf<Kind extends StepKind> = z.output<(typeof STEPS)[Kind]>;
export type CaseStep<Kind extends StepKind = StepKind> = { [K in Kind]: { kind: K; value: ValueOf<K> } }[Kind];
export type Action = CaseStep<'send' | 'decide' | 'deliver'>;
export type Assertion = Exclude<CaseStep, Action>;

export function isAction(step: CaseStep): step is Action {
  return ACTIONS.includes(step.kind);
}

const step = z
  .strictObject({ ...STEPS, judge: grade })
  .partial()
  .refine((written) => Object.keys(written).length === 1, {
    error: 'A step has exactly one key. Start each action and assertion with its own "- ".',
    when: ({ issues }) => issues.length === 0,
  });

const instant = z.union([
  z.iso.date(),
  z.iso.datetime({ offset: true }),
  z.iso.datetime({ offset: true, precision: -1 }),
]);

const caseSchema = z.strictObject({
  version: z.literal(['1', 1], 'The only version of the case format is "1".').optional(),
  title: label(MAX_TITLE_CHARS),
  description: label(MAX_DESCRIPTION_CHARS),
  skip: filled.optional(),
  dataset: filled.regex(DATASET_FILE, 'Name a .csv or .jsonl file.').optional(),
  trigger: z.strictObject({ id: filled }).optional(),
  variables: variables.optional(),
  clock: z
    .string()
    .refine(
      (text) => instant.safeParse(text).success,
      'Give a date such as 2026-05-04, or a time with its zone such as 2026-05-04T09:00:00Z.',
    )
    .optional(),
  workspace: z.record(z.string(), json).optional(),
  mocks: z.array(z.strictObject({ tool: filled, whenInput: matcher(json).optional(), result: json })).optional(),
  steps: z.array(step).default([]),
});

/** A case as it is written. */
export type CaseDocument = z.output<typeof caseSchema>;
export type Case = Omit<CaseDocument, 'steps'> & { steps: CaseStep[] };

export function parseCase(source: YamlSource): { case?: Case; diagnostics: Diagnostic[] } {
  const { value: document, diagnostics } = checkShape(source, caseSchema);
  if (!document) return { diagnostics };
  const steps = document.steps
    .flatMap((written) => Object.entries(written))
    .map(([key, value]) => ({ kind: key === 'judge' ? 'grade' : key, value }) as CaseStep);
  const [first] = steps;
  if (first && !isAction(first)) {
    const message = `"${first.kind}" has no action above it. Begin with ${listOf(ACTIONS, 'or')}.`;
    return { diagnostics: [source.place({ severity: 'error', field: 'steps.0', message })] };
  }
  const deprecated = document.steps.flatMap((written, index) =>
    'judge' in written
      ? source.place(
          { severity: 'warning', field: `steps.${index}.judge`, message: 'Write "grade" for "judge".' },
          'key',
        )
      : [],
  );
  return { case: { ...document, steps }, diagnostics: deprecated };
}

/** The file that a `workspace` value copies, if it is such a value. */
export function fromOf(content: Json): string | undefined {
  return isObject(content) && Object.keys(content).length === 1 && typeof content.from === 'string'
    ? content.from
    : undefined;
}
