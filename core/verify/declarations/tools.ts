import * as z from 'zod';
import { isObject, type JsonObject } from '#core/domain/basics/json.ts';
import type { AgentTool, HumanTool, SessionCommand } from './model.ts';
import { splitTemplate } from './references.ts';
import { inputSchema } from './result-schema.ts';
import { args, ident, oneLine, paths, type Report, rules, text, timeout } from './values.ts';

const TOOL_TIMEOUT_MS = 120_000;

const command = oneLine.regex(/^[^{}]*$/, 'A command cannot hold braces. Put references in args.');
const description = text
  .max(4000, 'A description may have at most 4000 characters.')
  .refine(
    (value) => !/[{}]/.test(value.replaceAll('{artifactName}', '')),
    'The only braces allowed in a description are {artifactName}.',
  );

/** What `args` a built-in takes: the usage to show, and the least and most arguments. */
type Usage = [usage: string, min: number, max: number];

const SHARED_USAGE = {
  read: ['[file]', 1, 1],
  list: ['[folder]', 1, 1],
  help: ['[program, subcommand...]', 1, Infinity],
  graph: ['[]', 0, 0],
} satisfies Record<string, Usage>;
const AGENT_USAGE: Record<string, Usage> = { ...SHARED_USAGE, section: ['[file] or [file, heading]', 1, 2] };
const HUMAN_USAGE: Record<string, Usage> = {
  ...SHARED_USAGE,
  section: ['[file, heading]', 2, 2],
  open: ['[file, folder or URL]', 1, 1],
};
const AGENT_BUILTINS = ['read', 'list', 'glob', 'grep', 'view_image', 'section', 'help', 'graph'] as const;
const HUMAN_BUILTINS = ['read', 'list', 'section', 'help', 'graph', 'open'] as const;

function checkUsage(builtin: string, given: string[] | undefined, usage: Usage | undefined, report: Report): void {
  if (!usage) {
    if (given) report(['args'], `The built-in "${builtin}" takes no args.`);
  } else if (given ? given.length < usage[1] || given.length > usage[2] : !['read', 'list'].includes(builtin)) {
    report(['args'], `The built-in "${builtin}" takes args = ${usage[0]}.`);
  } else if (given?.some((arg) => arg.trim() === '')) {
    report(['args'], 'The args of a built-in cannot be blank.');
  }
}

function checkPlaceholders(template: string[], schema: JsonObject | undefined, report: Report): void {
  const properties = isObject(schema?.properties) ? schema.properties : {};
  for (const [index, arg] of template.entries()) {
    const parts = splitTemplate(arg);
    if (!parts) report(['args', index], 'A brace is unmatched. Write {{ and }} for literal braces.');
    for (const part of parts ?? []) {
      if ('name' in part && !Object.hasOwn(properties, part.name)) {
        report(['args', index], `{${part.name}} is not a property of input_schema.`);
      }
    }
  }
}

const unknownBuiltin = (names: readonly string[]): { error: z.core.$ZodErrorMap } => ({
  error: ({ code }) => (code === 'invalid_union' ? `Expected one of the built-ins ${names.join(', ')}.` : undefined),
});

const agentBuiltin = z
  .strictObject({ builtin: z.enum(AGENT_BUILTINS), args: args.optional(), description: description.optional() })
  .check(rules((tool, report) => checkUsage(tool.builtin, tool.args, AGENT_USAGE[tool.builtin], report)));

const agentCommand = z
  .strictObject({
    builtin: z.undefined().optional(),
    description,
    protocol: z.enum(['json', 'plain']),
    command,
    args,
    input_schema: inputSchema.optional(),
    timeout_ms: timeout.optional(),
    execution_paths: paths.optional(),
    session: ident.optional(),
  })
  .check(
    rules((tool, report) => {
      if (tool.protocol === 'plain') checkPlaceholders(tool.args, tool.input_schema, report);
    }),
  );

export const agentTool = z
  .discriminatedUnion('builtin', [agentBuiltin, agentCommand], unknownBuiltin(AGENT_BUILTINS))
  .transform((tool): AgentTool => {
    if (tool.builtin !== undefined) return tool;
    const { input_schema, timeout_ms, execution_paths, ...rest } = tool;
    return {
      ...rest,
      inputSchema: input_schema ?? { type: 'object', properties: {}, additionalProperties: false },
      timeoutMs: timeout_ms ?? TOOL_TIMEOUT_MS,
      executionPaths: execution_paths ?? [],
    };
  });

const humanKind = z.enum(['launch', 'output']);

function kindOf(builtin: string): 'launch' | 'output' {
  return builtin === 'open' || builtin === 'graph' ? 'launch' : 'output';
}

const humanBuiltin = z
  .strictObject({
    builtin: z.enum(HUMAN_BUILTINS),
    args,
    description: description.optional(),
    kind: humanKind.optional(),
  })
  .check(
    rules(({ builtin, args: given, kind }, report) => {
      checkUsage(builtin, given, HUMAN_USAGE[builtin], report);
      if (kind && kind !== kindOf(builtin))
        report(['kind'], `The built-in "${builtin}" has kind = "${kindOf(builtin)}".`);
    }),
  );

const humanCommand = z.strictObject({
  builtin: z.undefined().optional(),
  description,
  kind: humanKind,
  command,
  args,
  timeout_ms: timeout.optional(),
});

export const humanTool = z
  .discriminatedUnion('builtin', [humanBuiltin, humanCommand], unknownBuiltin(HUMAN_BUILTINS))
  .transform((tool): HumanTool => {
    if (tool.builtin !== undefined) return { ...tool, kind: kindOf(tool.builtin) };
    const { timeout_ms, ...rest } = tool;
    return { ...rest, timeoutMs: timeout_ms ?? TOOL_TIMEOUT_MS };
  });

const sessionCommand = z
  .strictObject({ command, args, execution_paths: paths.optional() })
  .transform(({ execution_paths = [], ...rest }): SessionCommand => ({ ...rest, executionPaths: execution_paths }));

export const agentSession = z.strictObject({ start: sessionCommand, stop: sessionCommand });
