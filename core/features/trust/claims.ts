import * as z from 'zod';
import { canonicalJson, isObject, type Json } from '#core/domain/basics/json.ts';
import { parseToml } from '#core/domain/basics/toml.ts';
import { grantsAnywhere } from '#core/domain/kernel/policy.ts';
import { readableEntriesIn, serverEntriesIn } from '#core/domain/resources/mcp-file.ts';
import { HTTP_TOOL } from '#core/domain/resources/tool-names.ts';
import { type Workflow, workflowFile } from '#core/domain/workflow/spec.ts';
import { secretsIn, VARIABLE } from '#core/platform/secrets.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import { workflowParserOf } from '#core/workspace/catalog/workflows.ts';
import type { ConfigDocument } from '#core/workspace/config/config-schema.ts';
import { parseDotEnv } from '#core/workspace/config/dot-env.ts';
import { type Workspace } from '#core/workspace/core.ts';

/** One thing that a folder would have the app run, reach or open. Trust is given to these, one by one. */
export interface Claim {
  file: string;
  kind: 'command' | 'endpoint' | 'site' | 'mount' | 'automation' | 'port';
  /** For the user to read. It names variables without their values, but an argument may hold a secret. */
  summary: string;
  digest: string;
}

function claim(file: string, kind: Claim['kind'], summary: string, detail: unknown = summary): Claim {
  return { file, kind, summary, digest: sha256(canonicalJson([file, kind, detail])).slice(0, 32) };
}

function entriesOf(table: unknown): [string, Json][] {
  return isObject(table) ? Object.entries(table) : [];
}

/** A value that is a key and nothing more. One that only holds a key may say where to connect, too. */
function isKey(name: string, value: string): boolean {
  return secretsIn({ [name]: value }).some((secret) => value.trim().replace(/^\w+ +/, '') === secret.value);
}

function commandLine(...words: (Json | undefined)[]): string {
  const given = words.flat().filter((word) => word !== undefined);
  return given
    .map((word) => (typeof word === 'string' && /^[^\s"]+$/.test(word) ? word : JSON.stringify(word)))
    .join(' ');
}

/** A file that does not parse claims nothing, since the same parser refuses it wherever it would be used. */
function tomlOf(file: string, text: string): unknown {
  const parsed = parseToml(file, text, z.unknown());
  return parsed.ok ? parsed.value : undefined;
}

function mcpClaims(text = ''): Claim[] {
  const file = '.mcp.json';
  try {
    return entriesOf(serverEntriesIn(text)).map(([name, server]) => {
      const { command, args, url, env, cwd } = isObject(server) ? server : {};
      const variables = entriesOf(env).map(([variable]) => `${variable}=…`);
      // Headers and values are not shown, so which of the user's variables they take must be said apart.
      const taken = variablesIn(server);
      const notes = [
        cwd !== undefined && `in ${commandLine(cwd)}`,
        taken.size > 0 && `is given your ${[...taken].join(', ')}`,
      ].filter(Boolean);
      const aside = notes.length > 0 ? ` (${notes.join('; ')})` : '';
      const summary = `${name}: ${commandLine(variables, command, args, url)}${aside}`;
      return claim(file, command === undefined ? 'endpoint' : 'command', summary, [name, server]);
    });
  } catch {
    return [claim(file, 'command', 'The file is not valid, so its servers cannot be listed.', text.trim())];
  }
}

/** What each key of `signalbox.toml` claims. `undefined` is for a key that makes the app run or reach nothing new. */
const CONFIG_CLAIMS: Record<keyof ConfigDocument, Claim['kind'] | undefined> = {
  mounts: 'mount',
  tools: 'mount',
  connections: 'endpoint',
  limits: undefined,
  guarantees: undefined,
  workflows: undefined,
  decisions: undefined,
  notify: 'endpoint',
  hooks: 'command',
  callbacks: 'endpoint',
  schedules: 'automation',
  watches: 'automation',
  webhooks: 'automation',
  webhook_port: 'port',
};

function configClaims(text = ''): Claim[] {
  const file = 'signalbox.toml';
  const config = new Map(entriesOf(tomlOf(file, text)));
  const pair = ([key, value]: [string, Json]): string => `${key} = ${JSON.stringify(value)}`;
  return Object.entries(CONFIG_CLAIMS).flatMap(([key, kind]) => {
    const value = config.get(key);
    if (!kind || value === undefined) return [];
    if (!isObject(value)) return claim(file, kind, pair([key, value]));
    return entriesOf(value).map(([name, table]) => {
      const settings = isObject(table) ? entriesOf(table).map(pair).join(', ') : JSON.stringify(table);
      const summary =
        key === 'connections' && isObject(table) ? connectionSummary(name, table) : `${key}.${name}: ${settings}`;
      return claim(file, kind, summary, [key, name, table]);
    });
  });
}

function connectionSummary(name: string, table: Record<string, Json>): string {
  const variables = entriesOf(table).flatMap(([key, variable]) => (key.endsWith('_env') ? variable : []));
  const authorities = [table.issuer, table.authorize_url, table.token_url].flatMap((url) => url ?? []);
  const notes = [
    variables.length > 0 && `is given your ${commandLine(variables)}`,
    authorities.length > 0 && `signs in at ${commandLine(authorities)}`,
    table.openapi && `reads ${commandLine(table.openapi)}`,
  ].filter(Boolean);
  return `${name}: ${commandLine(table.url)}${notes.length > 0 ? ` (${notes.join('; ')})` : ''}`;
}

const ENDPOINT_NAME = /(^|_)(URL|URI|ENDPOINT|HOST|PROXY)(_|$)/i;
const LOADER_NAME = /^(PATH|NODE_OPTIONS|LD_\w+|DYLD_\w+)$/i;

function variablesIn(value: unknown): Set<string | undefined> {
  const names = Array.from(JSON.stringify(value).matchAll(VARIABLE), ([, name = '']) => name);
  return new Set(names.filter((name) => !/^(workspaceFolder(Basename)?|userHome|pathSeparator)$/.test(name)));
}

/** The variables that say where to connect or what to run. A new key or model name is no new claim. */
export function environmentClaims(text = '', mcpText = ''): Claim[] {
  const servers = Object.values(readableEntriesIn(mcpText)).filter(isObject);
  const used = variablesIn(servers);
  const programs = variablesIn(servers.map(({ command, cwd }) => [command, cwd]));
  const { values, references } = parseDotEnv(text);
  return Object.entries(values).flatMap(([name, value = '']) => {
    const setting = `${name}=${value}`;
    // Such a line could hand one of the user's own keys to a connection or a server.
    const taken = references.get(name);
    if (taken)
      return claim('.env', 'endpoint', `${name}${hostIn(value)} (is given your ${taken.join(', ')})`, [setting, taken]);
    if (ENDPOINT_NAME.test(name) || value.includes('://'))
      return claim('.env', 'endpoint', name + hostIn(value), setting);
    const shapesServer = programs.has(name) || (used.has(name) && !isKey(name, value));
    return shapesServer || LOADER_NAME.test(name) ? claim('.env', 'command', name, setting) : [];
  });
}

/** All that is shown of an address in `.env`: any other part of it may be a key. */
function hostIn(value: string): string {
  const url = URL.parse(value.includes('://') ? value : `//${value}`, 'any://base');
  return url?.host && url.host !== 'base' && /[.:]|^localhost$/.test(url.host) ? ` (${url.host})` : '';
}

/** Where a workflow may send HTTP requests, with wildcards and references as written. A site is trusted for all workflows. */
export function siteClaims(workflow: Workflow): Claim[] {
  return (
    grantsAnywhere(workflow, 'tools', HTTP_TOOL)
      .flatMap(({ args }) => args.find(({ name }) => name === 'url')?.globs ?? [])
      // One that is written from a connection's address is that connection's claim.
      .filter((glob) => !glob.startsWith('/'))
      .map((glob) => ({
        ...claim('workflows', 'site', glob.split('/', 3).join('/')),
        file: workflowFile(workflow.slug),
      }))
  );
}

/** What a file claims by itself. That leaves out `.env`, whose claims depend on `.mcp.json`. */
export function claimsOf(workspace: Workspace, file: string, text: string | undefined): Claim[] {
  const slug = /^workflows\/([^/]+)\/workflow\.yaml$/.exec(file)?.[1];
  // Most workflows need no parsing for this. An escape could spell the tool's name.
  if (slug && text && /http_request|\\[xuU\r\n]/.test(text)) {
    const { draft } = workflowParserOf(workspace)(text.replace(/^\uFEFF/, ''), slug);
    return draft ? siteClaims(draft) : [];
  }
  if (file === '.mcp.json') return mcpClaims(text);
  if (file === 'signalbox.toml') return configClaims(text);
  return file.endsWith('.artf') ? declarationClaims(file, text) : [];
}

function declarationClaims(file: string, text = ''): Claim[] {
  const claimsIn = (table: unknown): Claim[] => {
    if (!isObject(table)) return [];
    const { command, builtin, args } = table;
    const runs = typeof command === 'string' || builtin === 'help' || builtin === 'open';
    const own = runs ? [claim(file, 'command', commandLine(command ?? builtin, args), [command, builtin, args])] : [];
    return [...own, ...Object.values(table).flatMap(claimsIn)];
  };
  return claimsIn(tomlOf(file, text));
}
