import * as z from 'zod';
import { decisionTable, ruleNameIssue } from '#core/domain/access/decision-rule.ts';
import { notifyTable } from '#core/domain/access/notify-table.ts';
import { jsonValue } from '#core/domain/basics/json-shapes.ts';
import { parseToml, type TomlResult } from '#core/domain/basics/toml.ts';
import { guaranteeTable } from '#core/domain/guarantees/table.ts';
import { address, connectionTable } from '#core/domain/resources/connection-table.ts';
import { foldPath, isWithin, normalisePath, pathFormIssue, zoneOf } from '#core/domain/resources/paths.ts';
import { BUILT_IN_TOOLS, canOwnTools, TOOL_OWNER_RULE } from '#core/domain/resources/tool-names.ts';
import { hookKindIssue } from '#core/domain/workflow/spec.ts';
import { VARIABLE_NAME, VARIABLE_NAME_RULE } from '#core/domain/workflow/variables.ts';
import { DEFAULT_MOUNTS } from './default-mounts.ts';

const filled = z.string().regex(/\S/, 'The text must not be empty.');
const usd = z.number().positive('The amount must be above 0.');
const whole = (least: number): z.ZodInt => z.int().min(least, `The number must be at least ${least}.`);
const variable = z.string().regex(VARIABLE_NAME, `A variable name must ${VARIABLE_NAME_RULE}.`);
const starts = { workflow: filled, trigger: filled.default('manual') };

function tables<S extends z.ZodType>(table: S, nameIssue?: (name: string, names: string[]) => string | undefined) {
  const checked = z.record(z.string(), table).superRefine((all, context) => {
    const names = Object.keys(all);
    for (const name of names) {
      const message = nameIssue?.(name, names);
      if (message) context.addIssue({ code: 'custom', path: [name], message });
    }
  });
  return checked.default({});
}

function mountNameIssue(name: string, names: string[]): string | undefined {
  if (
    normalisePath(name) !== name ||
    foldPath(name).split('/').includes('') ||
    pathFormIssue(name) ||
    /[*?[\]{}:]/.test(name)
  ) {
    return 'Name a mount with a plain relative path, such as "reference" or "catalogs/eu".';
  }
  const folded = foldPath(name);
  if (zoneOf(folded) !== 'session')
    return `"${name.split('/')[0]}" is an area of every session. Give the mount another name.`;
  const builtIn = DEFAULT_MOUNTS.find((mount) => isWithin(folded, foldPath(mount.name)));
  if (builtIn) return `"${builtIn.name}" is always mounted. Give this mount another name.`;
  const twin = names.find((other) => foldPath(other) === folded);
  return twin === name ? undefined : `This name differs from "${twin}" only in spelling.`;
}

const schema = z.strictObject({
  mounts: tables(
    z.strictObject({
      path: filled,
      writable: z.boolean().default(false),
      governed: z.boolean().default(true),
      searchable: z.boolean().default(true),
    }),
    mountNameIssue,
  ),
  guarantees: z.array(guaranteeTable).default([]),
  tools: tables(
    z.strictObject({
      paths: z.record(z.string(), z.enum(['read', 'list', 'search', 'write', 'remove', 'execute'])).optional(),
      connection: filled.optional(),
    }),
    (name) => (BUILT_IN_TOOLS.includes(name) ? 'The path arguments of a built-in tool are fixed.' : undefined),
  ),
  connections: tables(connectionTable, (name) =>
    canOwnTools(name) ? undefined : `This name cannot begin a tool's name. ${TOOL_OWNER_RULE}`,
  ),
  limits: z
    .strictObject({
      session_usd: usd.optional(),
      daily_usd: usd.optional(),
      monthly_usd: usd.optional(),
      delegation_depth: whole(0).optional(),
      parallel_sessions: whole(1).optional(),
      parallel_children: whole(1).optional(),
    })
    .default({}),
  workflows: tables(
    z.strictObject({ approval_lasts: z.enum(['turn', 'session']).optional(), session_usd: usd.optional() }),
  ),
  decisions: tables(decisionTable, ruleNameIssue),
  notify: tables(notifyTable),
  hooks: tables(
    z.strictObject({
      command: filled,
      args: z.array(z.string()).default([]),
      env: z.array(filled).default([]),
      timeout_ms: whole(1).max(86_400_000, 'The time is at most a day.').default(60_000),
      repeatable: z.boolean().default(false),
    }),
    hookKindIssue,
  ),
  callbacks: tables(z.strictObject({ url: address, secret_env: filled })),
  schedules: tables(
    z.strictObject({
      ...starts,
      cron: filled,
      timezone: filled.optional(),
      message: filled.optional(),
      variables: z.record(variable, jsonValue).optional(),
    }),
  ),
  watches: tables(
    z.strictObject({ ...starts, path: filled, glob: filled.optional(), variable, message: filled.optional() }),
  ),
  webhook_port: whole(0).max(65_535, 'A port is at most 65535.').optional(),
  webhooks: tables(
    z
      .strictObject({
        ...starts,
        token_env: filled.optional(),
        signature: z.enum(['github', 'slack', 'stripe', 'standard']).optional(),
        secret_env: filled.optional(),
        respond: z.enum(['at-once', 'wait']).optional(),
        wait_seconds: z.number().positive('The time must be above 0.').max(600, 'The time is at most 600.').optional(),
        max_bytes: whole(1).max(100_000_000, 'The limit is at most 100 MB.').optional(),
        variable: variable.optional(),
        message: filled.optional(),
      })
      .superRefine(({ signature, secret_env, token_env, respond, wait_seconds }, context) => {
        const refuse = (key: string, message: string): void =>
          context.addIssue({ code: 'custom', path: [key], message });
        if (signature && !secret_env) refuse('signature', 'Name the variable with the signing secret in "secret_env".');
        if (secret_env && !signature) refuse('secret_env', 'Say who signs with "signature".');
        if (signature && token_env) refuse('token_env', 'A webhook takes a signature or a token, not both.');
        if (wait_seconds && respond !== 'wait') refuse('wait_seconds', 'This needs respond = "wait".');
      }),
  ),
});

export type ConfigDocument = z.output<typeof schema>;

export function parseConfig(file: string, text: string): TomlResult<ConfigDocument> {
  return parseToml(file, text, schema);
}
