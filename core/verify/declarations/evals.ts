import * as z from 'zod';
import type { DeclaredEval, Profile } from './model.ts';
import { below, checkFormSchema, resultSchema } from './result-schema.ts';
import { args, count, distinct, ident, oneLine, removed, rules, table, text, timeout } from './values.ts';

const OPENAI_REASONING = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'];
/** Any other backend is a provider in Settings, whose levels are checked when the review starts. */
const REASONING = new Map([
  ['openai', OPENAI_REASONING],
  ['codex', OPENAI_REASONING],
  ['anthropic', ['low', 'medium', 'high', 'max']],
  ['gemini', ['minimal', 'low', 'medium', 'high']],
]);
const RENAMED_BACKENDS = new Map([
  ['chatgpt', 'codex'],
  ['claude', 'anthropic'],
]);
const USE_REFERENCES = 'Name what the eval needs as {name} in its instruction or args.';
const depends_on = removed(USE_REFERENCES);

const agentProfile = z
  .strictObject({
    kind: z.literal('agent'),
    backend: ident,
    model: text,
    reasoning: text.optional(),
    timeout_ms: timeout.optional(),
    max_tool_calls: count.optional(),
    max_tokens: count.optional(),
    depends_on,
  })
  .check(
    rules(({ backend, reasoning }, report) => {
      const renamed = RENAMED_BACKENDS.get(backend);
      if (renamed) report(['backend'], `The backend "${backend}" was removed. Use "${renamed}".`);
      const levels = REASONING.get(backend);
      if (reasoning && levels && !levels.includes(reasoning)) {
        report(['reasoning'], `The backend "${backend}" takes one of: ${levels.join(', ')}.`);
      }
    }),
  );

function unknownKind(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code !== 'invalid_union') return undefined;
  const { kind } = issue.input as { kind?: unknown };
  const expected = 'expected one of `agent`, `human`, `runtime`';
  if (typeof kind !== 'string') return `A profile needs a kind: ${expected}.`;
  return `unknown variant \`${kind}\`, ${expected}.${kind === 'dependency' ? ` ${USE_REFERENCES}` : ''}`;
}

const profile = z
  .discriminatedUnion(
    'kind',
    [
      z.strictObject({
        kind: z.literal('runtime'),
        command: oneLine,
        args,
        timeout_ms: timeout.optional(),
        depends_on,
      }),
      agentProfile,
      z.strictObject({ kind: z.literal('human'), depends_on }),
    ],
    { error: unknownKind },
  )
  .transform((declared): Profile => {
    if (declared.kind === 'human') return declared;
    if (declared.kind === 'runtime') {
      const { timeout_ms = 30_000, ...rest } = declared;
      return { ...rest, timeoutMs: timeout_ms };
    }
    const { timeout_ms = 240_000, max_tool_calls, max_tokens, ...rest } = declared;
    return { ...rest, timeoutMs: timeout_ms, maxToolCalls: max_tool_calls, maxTokens: max_tokens };
  });

const mutexTag = z
  .string()
  .regex(
    /^use-computer(:[A-Za-z0-9][\w-]{0,63})*$/,
    'A tag is "use-computer", or that followed by ":name" parts, as in "use-computer:display".',
  );

export const declaredEval = z
  .strictObject({
    title: text,
    profile,
    payload: table.refine(({ instruction }) => typeof instruction === 'string' && instruction.trim() !== '', {
      path: ['instruction'],
      error: 'An instruction is required, as text that is not blank.',
    }),
    pass_schema: resultSchema.optional(),
    fail_schema: resultSchema.optional(),
    profile_variants: z
      .record(ident, profile)
      .refine((variants) => Object.keys(variants).length <= 64, 'Declare at most 64 variants.')
      .optional(),
    gate: z.literal('blocking').optional(),
    mutex: distinct(mutexTag).optional(),
    id: removed('An eval is named by its table, as in [evals.check].'),
  })
  .check(
    rules((declared, report) => {
      const { kind } = declared.profile;
      for (const [name, variant] of Object.entries(declared.profile_variants ?? {})) {
        if (variant.kind !== kind)
          report(['profile_variants', name, 'kind'], `A variant must keep the kind "${kind}".`);
      }
      if (kind !== 'human') return;
      if (declared.mutex) report(['mutex'], 'A Human eval cannot declare mutex.');
      for (const key of ['pass_schema', 'fail_schema'] as const) {
        if (declared[key]) checkFormSchema(declared[key], below([key], report));
      }
    }),
  )
  .transform((declared): DeclaredEval => ({
    title: declared.title,
    profile: declared.profile,
    variants: declared.profile_variants ?? {},
    payload: declared.payload as DeclaredEval['payload'],
    passSchema: declared.pass_schema,
    failSchema: declared.fail_schema,
    gate: declared.gate,
    mutex: declared.mutex ?? [],
  }));
