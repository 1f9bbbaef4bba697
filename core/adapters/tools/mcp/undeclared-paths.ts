import { existsSync } from 'node:fs';
import { basename, dirname, isAbsolute, resolve, sep } from 'node:path';
import { isObject, type Json, type JsonObject } from '#core/domain/basics/json.ts';
import type { Refusal } from '#core/domain/session/events.ts';
import type { ServerSettings } from '#core/workspace/config/mcp-config.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { placesOf, protectionOf } from '../files/protection.ts';
import { basesOf, expand } from './path-arguments.ts';

const MAX_PATH_CHARS = 4096;
const MAX_NAME_BYTES = 255;
const COMMAND_ARGUMENT = /command|cmd|shell|(?<!de)script|exec|arg[sv]|^(code|input)$/i;
const SHELL_WORD = /[^\s"'`;|&<>()=,@]+/g;
const QUOTED = /(?<=")[^"\n]+(?=")|(?<=')[^'\n]+(?=')/g;
const PLAINLY_A_PATH = /^(~|\.{1,2}|[a-z]:)?[/\\]/i;

/** Where nothing says which of a local tool's arguments are paths, any text in them may be one. */
export function undeclaredPathRefusal(
  workspace: Workspace,
  settings: ServerSettings,
  { name, readsOnly }: { name: string; readsOnly: boolean },
  args: JsonObject,
): Refusal | undefined {
  if (settings.type !== 'stdio') return undefined;
  const [bases, known] = [basesOf(workspace, settings), placesOf(workspace)];
  for (const text of new Set(candidatesIn(args, false))) {
    for (const path of pathsMeantBy(text, bases)) {
      const why = protectionOf(workspace, path, readsOnly ? 'read' : 'write', { known });
      if (!why) continue;
      const advice = `If that is no path, declare the paths of [tools.${name}] in signalbox.toml`;
      return { rule: 'tool.protected-path', reason: `'${name}' may not be given '${text}': ${why}. ${advice}` };
    }
  }
  return undefined;
}

/** Each text, each word of a command, and each word of any other text that starts as only a path does. */
function candidatesIn(value: Json | undefined, isCommand: boolean): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => candidatesIn(item, isCommand));
  if (isObject(value))
    return Object.entries(value).flatMap(([name, member]) =>
      candidatesIn(member, isCommand || COMMAND_ARGUMENT.test(name)),
    );
  if (typeof value !== 'string') return [];
  const words = [SHELL_WORD, QUOTED].flatMap((pattern) => value.match(pattern) ?? []);
  return [value, ...words.filter((word) => isCommand || (PLAINLY_A_PATH.test(word) && !word.startsWith('//')))];
}

/** Prose and addresses, such as "see config/.env", count only where the disk has such a place. */
function pathsMeantBy(text: string, bases: string[]): string[] {
  // A server written in C stops reading at a NUL.
  const written = expand(text.split('\0', 1).join());
  const looksLikePath = isAbsolute(written) || !/\s|:\/\//.test(written);
  return [...new Set(bases.map((base) => resolve(base, written)))]
    .filter((path) => path.length <= MAX_PATH_CHARS)
    .filter((path) => path.split(sep).every((name) => Buffer.byteLength(name) <= MAX_NAME_BYTES))
    .filter((path) => (/\s/.test(basename(path)) ? existsSync(path) : looksLikePath || existsSync(dirname(path))));
}
