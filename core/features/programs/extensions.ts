import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { BUILT_IN_TOOLS } from '#core/domain/resources/tool-names.ts';
import type { ToolDefinition } from '#core/domain/session/model.ts';
import { hookKindIssue } from '#core/domain/workflow/spec.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { type Extension, extensionsOf, type HookInput } from '#core/workspace/extensions.ts';

/** The tool runs only on arguments that fit its schema, since a model may write any. */
export function registerTool(workspace: Workspace, tool: Extension<JsonObject> & ToolDefinition): void {
  const { name, inputSchema } = tool;
  if (!/^[\w-]{1,64}$/.test(name) || /^(archmax_|eval$|task$)/.test(name) || BUILT_IN_TOOLS.includes(name))
    throw new SignalboxError(
      'usage',
      `"${name}" cannot name a tool. Use up to 64 letters, digits, "_" and "-", and no built-in name.`,
    );
  if (inputSchema.type !== 'object')
    throw new SignalboxError('usage', `The inputSchema of "${name}" must have the type "object".`);
  let issuesOf: Promise<(args: JsonObject) => string[]> | undefined;
  extensionsOf(workspace).tools.set(name, {
    ...tool,
    async run(args, context) {
      const issues = (await (issuesOf ??= checkerOf(inputSchema)))(args);
      if (issues.length > 0)
        throw new SignalboxError('invalid-arguments', `'${name}' was not run: ${issues.join('; ')}.`);
      return tool.run(args, context);
    },
  });
}

async function checkerOf(schema: JsonObject): Promise<(args: JsonObject) => string[]> {
  const { compileSchema, forAjv } = await import('#core/verify/declarations/json-schema.ts');
  const validate = compileSchema(schema);
  return (args) =>
    validate(forAjv(args))
      ? []
      : validate.errors!.map(({ instancePath, message }) => `${instancePath.slice(1) || 'the arguments'} ${message}`);
}

export function registerHook(workspace: Workspace, kind: string, executor: Extension<HookInput>): void {
  const issue = hookKindIssue(kind);
  if (issue) throw new SignalboxError('usage', issue);
  extensionsOf(workspace).hooks.set(kind, executor);
}
