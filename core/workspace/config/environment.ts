import { statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseEnv } from 'node:util';
import { codeOf } from '#core/domain/basics/errors.ts';
import type { Environment } from '#core/platform/environment.ts';
import { service } from '#core/platform/scope.ts';
import { redactor, secretsIn, secretsInServers, filledIn, webhookTokensIn } from '#core/platform/secrets.ts';
import { unreadableFile } from '#core/platform/storage/files.ts';
import { watchedFile } from '#core/platform/watched-file.ts';
import type { Workspace } from '../core.ts';
import { keysOf } from '../settings/keys.ts';

/** Each gives the variables of one place as they are now, highest precedence first. */
const layersOf = service((workspace: Workspace): (() => Environment)[] => {
  const { env, host } = workspace.core;
  const paths = new Set([join(workspace.root, '.env'), ...(host.kind === 'cli' ? [resolve('.env')] : [])]);
  return [() => env, ...[...paths].map(watchedDotEnv)];
});

function watchedDotEnv(path: string): () => Environment {
  const refuse = (problem: string): Environment => {
    // Python projects often keep a virtual environment under this name.
    if (statSync(path).isDirectory()) return {};
    throw unreadableFile(path, problem);
  };
  return watchedFile(path, (text = '') => parseEnv(text), refuse);
}

/**
 * The process's variables, then those of `<root>/.env`, then for the command line those of a `.env` in the
 * current folder. An untrusted folder adds none. Call it again to see edits.
 */
export function environmentOf(workspace: Workspace): Environment {
  if (!workspace.trusted) return workspace.core.env;
  return Object.assign(
    {},
    ...layersOf(workspace)
      .map((read) => read())
      .reverse(),
  );
}

/** Gives the secrets configured now, and those that they replaced. The set keeps its identity until a source changes. */
export const configuredSecretsOf = service((workspace: Workspace): (() => ReadonlySet<string>) => {
  const keys = keysOf(workspace.core);
  const listIn = (file: string, parse: (text?: string) => string[]): (() => readonly string[]) =>
    watchedFile(join(workspace.root, file), parse);
  const readers = [() => keys.all(), listIn('.mcp.json', secretsInServers), listIn('signalbox.toml', webhookTokensIn)];
  let secrets = new Set<string>();
  let last: unknown[] = [];
  return () => {
    const [layers, lists] = [layersOf(workspace).map(unlessUnreadable), readers.map(unlessUnreadable)];
    const sources = [...layers, ...lists];
    if (sources.every((source, index) => source === last[index])) return secrets;
    last = sources;
    const written = lists.flatMap((list) => list ?? []);
    secrets = new Set([
      ...secrets,
      ...layers.flatMap((layer = {}) => [...secretsIn(layer), ...filledIn(written, layer)]),
    ]);
    return secrets;
  };
});

/** An unreadable file supplies no key to anything, and is reported where a key is needed. */
function unlessUnreadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (codeOf(error) === undefined) throw error;
    return undefined;
  }
}

/**
 * A function that masks every configured secret in a text, JSON included. It can be kept: it sees keys that are
 * added later, and goes on masking those that were replaced.
 */
export const redactorOf = service((workspace: Workspace): ((text: string) => string) => {
  const read = configuredSecretsOf(workspace);
  let last: { secrets: ReadonlySet<string>; redact: (text: string) => string } | undefined;
  return (text) => {
    const secrets = read();
    if (last?.secrets !== secrets) last = { secrets, redact: redactor(secrets) };
    return last.redact(text);
  };
});
