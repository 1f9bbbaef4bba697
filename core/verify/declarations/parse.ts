import * as z from 'zod';
import { messageOf } from '#core/domain/basics/errors.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { locateProblems, parseToml, type TomlProblem, type TomlResult } from '#core/domain/basics/toml.ts';
import { declaredEval } from './evals.ts';
import type { Declaration, FingerprintRule } from './model.ts';
import { agentSession, agentTool, humanTool } from './tools.ts';
import { args, distinct, ident, isRelativePath, oneLine, PATH_RULE, paths, removed, rules, timeout } from './values.ts';

const hashedPath = z
  .string()
  .refine((path) => path === '.' || isRelativePath(path), PATH_RULE)
  .refine((path) => !path.endsWith('.artf'), 'Declarations are never hashed. Remove this entry.');

const fingerprintTable = z
  .strictObject({
    files: distinct(hashedPath).min(1, 'List at least one path.').optional(),
    ignore: distinct(oneLine.regex(/^[^!#]/, 'A pattern cannot start with "!" or "#".')).optional(),
    script: z
      .strictObject({ command: oneLine, args, files: paths.optional(), timeout_ms: timeout.optional() })
      .optional(),
    dependencies: removed('Referenced Artifacts are always part of the reuse key.'),
  })
  .refine(
    ({ script, files, ignore }) => !script || !(files ?? ignore),
    'A script cannot be mixed with files or ignore.',
  );

const fingerprint = z
  .union([z.literal(false), fingerprintTable], 'Expected false or a table. Leave it out to hash the files.')
  .transform((declared): FingerprintRule => {
    if (declared === false) return { kind: 'none' };
    if (!declared.script) return { kind: 'artifactsum', files: declared.files, ignore: declared.ignore };
    const { files = [], timeout_ms = 30_000, ...script } = declared.script;
    return { kind: 'script', ...script, files, timeoutMs: timeout_ms };
  });

const declaration = z
  .strictObject({
    name: ident,
    tags: distinct(oneLine).optional(),
    basis: z.boolean().optional(),
    fingerprint: fingerprint.optional(),
    evals: z.record(ident, declaredEval).optional(),
    views: z
      .strictObject({
        agent_tools: z.record(ident, agentTool).optional(),
        human_tools: z.record(ident, humanTool).optional(),
        agent_sessions: z.record(ident, agentSession).optional(),
      })
      .optional(),
    review_policy: removed('Dependencies always gate; cap concurrency with verify --jobs.'),
    mounts: removed('Name other Artifacts as {name} in an instruction or in args.'),
    family: removed('Generate repeated declarations with a script of your own.'),
    stale: removed('Use fingerprint.'),
    stale_key: removed('Use fingerprint.'),
    result_check: removed('Use pass_schema and fail_schema.'),
  })
  .check(
    rules(({ basis, evals = {}, views = {} }, report) => {
      if (basis && Object.keys(evals).length > 0)
        report(['basis'], 'A basis is accepted without review, so it cannot have evals.');
      for (const [name, tool] of Object.entries(views.agent_tools ?? {})) {
        if (!tool.builtin && tool.session && !Object.hasOwn(views.agent_sessions ?? {}, tool.session)) {
          report(
            ['views', 'agent_tools', name, 'session'],
            `This file declares no [views.agent_sessions.${tool.session}].`,
          );
        }
      }
    }),
  )
  .transform(({ name, tags = [], basis = false, fingerprint: rule, evals = {}, views = {} }): Declaration => ({
    name,
    tags,
    basis,
    fingerprint: rule,
    evals,
    agentTools: views.agent_tools ?? {},
    humanTools: views.human_tools ?? {},
    agentSessions: views.agent_sessions ?? {},
  }));

/** Checks all that can be known from one `.artf` file's text alone. */
export async function parseDeclaration(file: string, text: string): Promise<TomlResult<Declaration>> {
  const parsed = parseToml(file, text, declaration);
  if (!parsed.ok) return parsed;
  const problems: TomlProblem[] = [];
  for (const [path, schema] of schemasIn(parsed.value)) {
    const { compileSchema } = await import('./json-schema.ts');
    try {
      compileSchema(schema);
    } catch (error) {
      problems.push({ path, message: `This is not a usable JSON Schema: ${messageOf(error)}.` });
    }
  }
  return problems.length === 0 ? parsed : { ok: false, diagnostics: locateProblems(file, text, problems) };
}

function* schemasIn({ evals, agentTools }: Declaration): Generator<[string[], JsonObject]> {
  for (const [id, { passSchema, failSchema }] of Object.entries(evals)) {
    if (passSchema) yield [['evals', id, 'pass_schema'], passSchema];
    if (failSchema) yield [['evals', id, 'fail_schema'], failSchema];
  }
  for (const [name, tool] of Object.entries(agentTools)) {
    if (!tool.builtin) yield [['views', 'agent_tools', name, 'input_schema'], tool.inputSchema];
  }
}
