import { homedir } from 'node:os';
import { join, resolve, sep } from 'node:path';
import * as z from 'zod';
import { isObject, type Json } from '#core/domain/basics/json.ts';
import { MCP_FILE, mcpFileError, serverEntriesIn } from '#core/domain/resources/mcp-file.ts';
import { canOwnTools, TOOL_OWNER_RULE } from '#core/domain/resources/tool-names.ts';
import type { Environment } from '#core/platform/environment.ts';
import { VARIABLE } from '#core/platform/secrets.ts';
import { readTextIfPresent } from '#core/platform/storage/files.ts';
import type { Workspace } from '../core.ts';
import { environmentOf } from './environment.ts';
import { localRoot } from './machine.ts';

const DEFAULT_TIMEOUT_MS = 120_000;
/** What a server needs to find programs and reach the network. Keys reach it only when its entry names them. */
const INHERITED =
  /^(PATH|PATHEXT|HOME|USER|LOGNAME|SHELL|TERM|LANG|LC_\w+|TZ|TMPDIR|TE?MP|DISPLAY|XDG_\w+|(HTTPS?|NO)_PROXY|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|(LOCAL)?APPDATA|HOME(DRIVE|PATH)|USER(NAME|PROFILE)|SYSTEM(DRIVE|ROOT)|PROGRAMFILES|COMSPEC|PROCESSOR_ARCHITECTURE)$/i;

const EDITOR_ONLY = /\$\{(input|config|command|workspaceFolder):[^}]*\}/;

/** An entry with its `${…}` filled in. */
export type ServerSettings = { timeoutMs: number } & (
  | { type: 'stdio'; command: string; args: string[]; cwd: string; env: Environment }
  | { type: 'http' | 'sse'; url: string; headers: Record<string, string>; oauth?: z.output<typeof oauth> }
);

/** Throws when the file is there but broken, which must not pass for having no servers. */
export function checkMcpFile({ root }: Workspace): void {
  serverEntriesIn(readTextIfPresent(join(root, MCP_FILE)));
}

const text = z.union([z.string(), z.number(), z.boolean()], 'expected text').transform(String);
const timeoutMs = z.int().positive().max(86_400_000).default(DEFAULT_TIMEOUT_MS);
const oauth = z
  .object({
    grant: z.enum(['sign_in', 'client_credentials']).optional(),
    clientId: z.string().optional(),
    clientSecret: z.string().optional(),
    scope: z.string().optional(),
    callbackPort: z.int().min(1).max(65_535).optional(),
  })
  .refine(({ grant, clientId }) => grant !== 'client_credentials' || clientId, 'expected a "clientId"');
const localEntry = z.object({
  type: z.literal('stdio').default('stdio'),
  command: z.string('expected a "command" to run, or a "url"').min(1),
  args: z.array(text).default([]),
  env: z.record(z.string(), text).default({}),
  envFile: z
    .undefined('it is not read. Put the variables in the folder\'s .env, and name each in "env", as "${NAME}"')
    .optional(),
  cwd: z.string().default('.'),
  timeoutMs,
});
const remoteEntry = z.object({
  type: z.enum(['http', 'streamable-http', 'streamableHttp', 'sse'], 'expected "http" or "sse"').optional(),
  url: z.string(),
  headers: z.record(z.string(), text).default({}),
  oauth: oauth.optional(),
  timeoutMs,
});

/** Keys that other clients put in an entry are ignored. */
export function checkEntry(name: string, entry: Json | undefined): z.output<typeof localEntry | typeof remoteEntry> {
  if (!canOwnTools(name)) {
    throw mcpFileError(`The server name "${name}" cannot begin a tool's name. ${TOOL_OWNER_RULE}`);
  }
  const parsed = (isObject(entry) && 'url' in entry ? remoteEntry : localEntry).safeParse(entry);
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(({ path, message }) => `${[name, ...path].join('.')}: ${message}`);
  throw mcpFileError(`${MCP_FILE}: ${problems.join('; ')}.`);
}

export function settingsOf(workspace: Workspace, name: string, written: Json | undefined): ServerSettings {
  const entry = checkEntry(name, written);
  if (isObject(written) && written.disabled === true) {
    throw mcpFileError(`The server "${name}" is marked "disabled" in ${MCP_FILE}.`);
  }
  const [editorOnly] = EDITOR_ONLY.exec(JSON.stringify(entry)) ?? [];
  if (editorOnly) {
    throw mcpFileError(
      `The server "${name}" uses ${editorOnly}, which only an editor can fill in. Write \${NAME} in its place, and set NAME in the folder's .env.`,
    );
  }
  const root = 'url' in entry ? workspace.root : localRoot(workspace, `server:${name}`);
  const places = {
    workspaceFolder: root,
    workspaceFolderBasename: workspace.name,
    userHome: homedir(),
    pathSeparator: sep,
  };
  const environment: Environment = { ...environmentOf(workspace), ...places };
  const fill = (template: string): string =>
    template.replaceAll('${/}', sep).replace(VARIABLE, (_, variable: string, fallback?: string) => {
      const value = environment[variable] || (fallback ?? environment[variable]);
      if (value !== undefined) return value;
      throw mcpFileError(`The server "${name}" needs ${variable}. Set it in the environment or in the folder's .env.`);
    });
  const fillAll = (record: Record<string, string>): Record<string, string> =>
    Object.fromEntries(Object.entries(record).map(([key, value]) => [key, fill(value)]));

  if ('url' in entry) {
    const url = fill(entry.url);
    if (!/^https?:$/.test(URL.parse(url)?.protocol ?? '')) {
      throw mcpFileError(`${MCP_FILE}: ${name}.url: expected an http or https URL.`);
    }
    const type = entry.type === 'sse' ? 'sse' : 'http';
    const { clientId, clientSecret } = entry.oauth ?? {};
    const client = entry.oauth && {
      ...entry.oauth,
      clientId: clientId && fill(clientId),
      clientSecret: clientSecret && fill(clientSecret),
    };
    return { type, url, headers: fillAll(entry.headers), oauth: client, timeoutMs: entry.timeoutMs };
  }
  return {
    ...entry,
    command: fill(entry.command),
    args: entry.args.map(fill),
    cwd: resolve(root, fill(entry.cwd)),
    env: { ...inheritedEnvironment(workspace), ...fillAll(entry.env) },
  };
}

export function inheritedEnvironment({ core }: Workspace): Environment {
  return Object.fromEntries(Object.entries(core.env).filter(([variable]) => INHERITED.test(variable)));
}
