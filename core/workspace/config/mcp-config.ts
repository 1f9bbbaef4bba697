import { join, resolve } from 'node:path';
import * as z from 'zod';
import { messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { isObject, type Json, type JsonObject } from '#core/domain/basics/json.ts';
import type { Environment } from '#core/platform/environment.ts';
import { VARIABLE } from '#core/platform/secrets.ts';
import { readTextIfPresent } from '#core/platform/storage/files.ts';
import type { Workspace } from '../core.ts';
import { environmentOf } from './environment.ts';

export const MCP_FILE = '.mcp.json';

const DEFAULT_TIMEOUT_MS = 120_000;
/** What a server needs to find programs and reach the network. Keys reach it only when its entry names them. */
const INHERITED =
  /^(PATH|PATHEXT|HOME|USER|LOGNAME|SHELL|TERM|LANG|LC_\w+|TZ|TMPDIR|TE?MP|DISPLAY|XDG_\w+|(HTTPS?|NO)_PROXY|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|(LOCAL)?APPDATA|HOME(DRIVE|PATH)|USER(NAME|PROFILE)|SYSTEM(DRIVE|ROOT)|PROGRAMFILES|COMSPEC|PROCESSOR_ARCHITECTURE)$/i;

/** An entry with its `${…}` filled in. */
export type ServerSettings = { timeoutMs: number } & (
  | { type: 'stdio'; command: string; args: string[]; cwd: string; env: Environment }
  | { type: 'http' | 'sse'; url: string; headers: Record<string, string> }
);

function configError(message: string): SignalboxError {
  return new SignalboxError('invalid-mcp-config', message);
}

/** `origin` names the text in an error. */
export function parseJsonObject(text: string, origin: string): JsonObject {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    // The engine may quote the text, which can hold a key.
    const cause = messageOf(error).replace(/, (\.\.\.)?".*/s, '');
    throw configError(`${origin} is not valid JSON: ${cause}.`);
  }
  if (!isObject(value)) throw configError(`${origin} must hold a JSON object.`);
  return value;
}

/** The entries of a `.mcp.json`, unchecked, so that a bad one does not stop the others. */
export function entriesOf(text: string | undefined): JsonObject {
  if (!text?.trim()) return {};
  const { mcpServers = {} } = parseJsonObject(text, MCP_FILE);
  if (!isObject(mcpServers)) throw configError(`"mcpServers" in ${MCP_FILE} must map names to servers.`);
  return mcpServers;
}

/** Throws when the file is there but broken, which must not pass for having no servers. */
export function checkMcpFile({ root }: Workspace): void {
  entriesOf(readTextIfPresent(join(root, MCP_FILE)));
}

const text = z.union([z.string(), z.number(), z.boolean()], 'expected text').transform(String);
const timeoutMs = z.int().positive().max(86_400_000).default(DEFAULT_TIMEOUT_MS);
const localEntry = z.object({
  type: z.literal('stdio').default('stdio'),
  command: z.string('expected a "command" to run, or a "url"').min(1),
  args: z.array(text).default([]),
  env: z.record(z.string(), text).default({}),
  cwd: z.string().default('.'),
  timeoutMs,
});
const remoteEntry = z.object({
  type: z.enum(['http', 'streamable-http', 'streamableHttp', 'sse'], 'expected "http" or "sse"').optional(),
  url: z.string(),
  headers: z.record(z.string(), text).default({}),
  timeoutMs,
});

/** Keys that other clients put in an entry are ignored. */
export function checkEntry(name: string, entry: Json | undefined): z.output<typeof localEntry | typeof remoteEntry> {
  if (!/^[\w-]+$/.test(name) || /__|^archmax_/.test(`${name}_`)) {
    throw configError(
      `The server name "${name}" cannot begin a tool's name. Use letters, digits, "-" and single "_" inside, and not "archmax".`,
    );
  }
  const parsed = (isObject(entry) && 'url' in entry ? remoteEntry : localEntry).safeParse(entry);
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(({ path, message }) => `${[name, ...path].join('.')}: ${message}`);
  throw configError(`${MCP_FILE}: ${problems.join('; ')}.`);
}

export function settingsOf(workspace: Workspace, name: string, written: Json | undefined): ServerSettings {
  const entry = checkEntry(name, written);
  if (isObject(written) && written.disabled === true) {
    throw configError(`The server "${name}" is marked "disabled" in ${MCP_FILE}.`);
  }
  const environment = environmentOf(workspace);
  const fill = (template: string): string =>
    template.replace(VARIABLE, (_, variable: string, fallback?: string) => {
      const value = environment[variable] || (fallback ?? environment[variable]);
      if (value !== undefined) return value;
      throw configError(`The server "${name}" needs ${variable}. Set it in the environment or in the folder's .env.`);
    });
  const fillAll = (record: Record<string, string>): Record<string, string> =>
    Object.fromEntries(Object.entries(record).map(([key, value]) => [key, fill(value)]));

  if ('url' in entry) {
    const url = fill(entry.url);
    if (!/^https?:$/.test(URL.parse(url)?.protocol ?? '')) {
      throw configError(`${MCP_FILE}: ${name}.url: expected an http or https URL.`);
    }
    const type = entry.type === 'sse' ? 'sse' : 'http';
    return { type, url, headers: fillAll(entry.headers), timeoutMs: entry.timeoutMs };
  }
  const inherited = Object.entries(workspace.core.env).filter(([variable]) => INHERITED.test(variable));
  return {
    ...entry,
    command: fill(entry.command),
    args: entry.args.map(fill),
    cwd: resolve(workspace.root, fill(entry.cwd)),
    env: { ...Object.fromEntries(inherited), ...fillAll(entry.env) },
  };
}
