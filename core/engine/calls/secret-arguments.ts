import { isFileTool } from '#core/adapters/tools/files/definitions.ts';
import { orNothing } from '#core/domain/basics/errors.ts';
import { type Json, type JsonObject, textsIn } from '#core/domain/basics/json.ts';
import { normalisePath } from '#core/domain/resources/paths.ts';
import { CHANGING_TOOLS, CONTROL_TOOLS, pathArgumentsOf, SANDBOX_TOOLS } from '#core/domain/resources/tool-names.ts';
import type { Refusal } from '#core/domain/session/events.ts';
import { historyOf } from '#core/domain/session/transcript.ts';
import { firstReferenceIn, maskedValue } from '#core/platform/masks.ts';
import { secretsOf } from '#core/workspace/config/secrets.ts';
import type { Call } from '../session/call.ts';
import type { Runner } from '../session/runner.ts';

// A model sees a reference where a secret is, and may write one anywhere. This decides where that gets the real value.

/**
 * A model's call with the secrets that may go there in the place of their references: those that the agent was given,
 * and those that are there already, in the name of a file or in the file that it rewrites.
 */
export function withSecrets(runner: Runner, call: Call): Call {
  const { caller, tool, args } = call;
  const isModels = caller !== 'hook' && caller !== 'code';
  if (!isModels || SANDBOX_TOOLS.includes(tool) || !firstReferenceIn(JSON.stringify(args))) return call;

  const { masks } = secretsOf(runner.workspace);
  const given = givenTo(runner);
  const isGiven = (secret: string): boolean => given.some((text) => text.includes(secret));
  const resolvedPath = (path: string): string => {
    const whole = masks.resolve(path, () => true);
    const named = whole.split('/', path.split('/').findLastIndex(firstReferenceIn) + 1).join('/');
    return whole !== path && contentOf(runner, named) !== undefined ? whole : masks.resolve(path, isGiven);
  };
  const isRewrite = tool === 'write_file' || tool === 'edit_file';
  const rewritten = isRewrite && typeof args.file_path === 'string' && contentOf(runner, resolvedPath(args.file_path));
  const mayResolve = (secret: string): boolean => isGiven(secret) || (!!rewritten && rewritten.includes(secret));

  const paths = isFileTool(tool)
    ? pathArgumentsOf(runner.catalog, tool)
    : tool === 'archmax_advance'
      ? { evidence: true }
      : {};
  const resolved = Object.entries(args).map(([name, value]): [string, Json] => [
    name,
    maskedValue(value, Object.hasOwn(paths, name) ? resolvedPath : (text) => masks.resolve(text, mayResolve)),
  ]);
  return { ...call, args: Object.fromEntries(resolved) as JsonObject };
}

/** What people and triggers have told the agent, its prompts, and the variables, which it may name in any argument. */
function givenTo(runner: Runner): string[] {
  const messages = historyOf(runner.session).flatMap(({ role, note, text }) => (role === 'user' && !note ? text : []));
  const prompts = Object.entries(runner.sources.files).flatMap(([file, text]) => (/\.m?js$/.test(file) ? [] : text));
  return [...messages, ...prompts, ...textsIn(runner.variables)];
}

/** The text of a file, an empty one for a folder, and nothing where there is neither or it is out of reach. */
function contentOf(runner: Runner, written: string): string | undefined {
  const [files, path] = [runner.files(), normalisePath(written)];
  return orNothing(() => {
    const found = path ? files.find(path) : undefined;
    return found && path && (found.kind === 'file' ? Buffer.from(files.read(path) ?? []).toString() : '');
  });
}

/** A call that acts is never made with a reference in the place of a value. One that only talks or looks may be. */
export function referenceRefusal({ tool, args }: Call): Refusal | undefined {
  const onlyTalks = [...CONTROL_TOOLS, ...SANDBOX_TOOLS, 'write_todos', 'archmax_add_message'].includes(tool);
  const onlyLooks = isFileTool(tool) && !CHANGING_TOOLS.includes(tool);
  const acts = tool === 'archmax_set_variables' || !(onlyTalks || onlyLooks);
  const name = acts && firstReferenceIn(JSON.stringify(args));
  if (!name) return undefined;
  const reason = `'${tool}' is refused: an argument holds a reference to the secret ${name}, which was not given for this use or is no longer configured. copy_file and edit_file keep a secret that is in a file`;
  return { rule: 'tool.secret', reason };
}
