import { parseEnv } from 'node:util';
import * as z from 'zod';
import { canonicalJson, isObject, type Json, type JsonObject } from '#core/domain/basics/json.ts';
import { parseToml } from '#core/domain/basics/toml.ts';
import { secretsIn, VARIABLE } from '#core/platform/secrets.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import type { ConfigDocument } from '#core/workspace/config/config-schema.ts';

/** One thing that a folder would have the app run, reach or open. Trust is given to these, one by one. */
export interface Claim {
  file: string;
  kind: 'command' | 'endpoint' | 'mount' | 'automation' | 'port';
  /** For the user to read. It may hold a secret. */
  summary: string;
  digest: string;
}

function claim(file: string, kind: Claim['kind'], summary: string, detail: unknown = summary): Claim {
  return { file, kind, summary, digest: sha256(canonicalJson([file, kind, detail])).slice(0, 32) };
}

function entriesOf(table: unknown): [string, Json][] {
  return isObject(table) ? Object.entries(table) : [];
}

function isSecret(name: string, value: Json): boolean {
  return typeof value === 'string' && secretsIn({ [name]: value }).length > 0;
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
    return entriesOf(JSON.parse(text.trim() || '{}').mcpServers).map(([name, server]) => {
      const { command, args, url, env, cwd } = isObject(server) ? server : {};
      const variables = entriesOf(env).map(
        ([variable, value]) => `${variable}=${isSecret(variable, value) ? '…' : commandLine(value)}`,
      );
      // Headers and keys are not shown, so which of the user's variables they take must be said apart.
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
    return [claim(file, 'command', 'The file is not valid JSON, so its servers cannot be listed.', text.trim())];
  }
}

/** What each key of `signalbox.toml` claims. `undefined` is for a key that can only narrow what the app does. */
const CONFIG_CLAIMS: Record<keyof ConfigDocument, Claim['kind'] | undefined> = {
  mounts: 'mount',
  tools: 'mount',
  limits: undefined,
  workflows: undefined,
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
      return claim(file, kind, `${key}.${name}: ${settings}`, [key, name, table]);
    });
  });
}

const ENDPOINT_NAME = /(^|_)(URL|URI|ENDPOINT|HOST|PROXY)(_|$)/i;
const LOADER_NAME = /^(PATH|NODE_OPTIONS|LD_\w+|DYLD_\w+)$/i;

function variablesIn(value: unknown): Set<string | undefined> {
  return new Set(Array.from(JSON.stringify(value).matchAll(VARIABLE), ([, name]) => name));
}

function serversIn(mcpText: string): JsonObject[] {
  try {
    return Object.values(JSON.parse(mcpText).mcpServers).filter(isObject);
  } catch {
    return [];
  }
}

/** The variables that say where to connect or what to run. A new key or model name is no new claim. */
export function environmentClaims(text = '', mcpText = ''): Claim[] {
  const servers = serversIn(mcpText);
  const used = variablesIn(servers);
  const programs = variablesIn(servers.map(({ command, cwd }) => [command, cwd]));
  return Object.entries(parseEnv(text)).flatMap(([name, value = '']) => {
    if (ENDPOINT_NAME.test(name) || value.includes('://')) return claim('.env', 'endpoint', `${name}=${value}`);
    const shapesServer = programs.has(name) || (used.has(name) && !isSecret(name, value));
    return shapesServer || LOADER_NAME.test(name) ? claim('.env', 'command', `${name}=${value}`) : [];
  });
}

/** What a file claims by itself. That leaves out `.env`, whose claims depend on `.mcp.json`. */
export function claimsOf(file: string, text: string | undefined): Claim[] {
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
