import { join, resolve } from 'node:path';
import { parseEnv } from 'node:util';
import type { Environment, Workspace } from '../core.ts';
import { codeOf, SignalboxError } from '../pure/errors.ts';
import { hasOnlyCarriageReturns } from '../pure/line-endings.ts';
import { service } from '../scope.ts';
import { keysOf } from '../settings/keys.ts';
import { redactor, secretsIn } from '../settings/secrets.ts';
import { watchedFile } from '../settings/watched-file.ts';

/** Each gives the variables of one place as they are now, highest precedence first. */
const layersOf = service((workspace: Workspace): (() => Environment)[] => {
  const { env, host } = workspace.core;
  const paths = new Set([join(workspace.root, '.env'), ...(host.kind === 'cli' ? [resolve('.env')] : [])]);
  return [() => env, ...[...paths].map((path) => watchedFile(path, (text) => parseDotEnv(path, text)))];
});

function parseDotEnv(path: string, text = ''): Environment {
  if (text.includes('\0')) throw new SignalboxError('encoding', `${path} is not UTF-8 text. Save it again as UTF-8.`);
  if (hasOnlyCarriageReturns(text)) {
    throw new SignalboxError('encoding', `${path} has CR line endings. Save it again with LF or CRLF.`);
  }
  return parseEnv(text);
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

/**
 * A function that masks every configured secret in a text, JSON included. It can be kept: it sees keys that are
 * added later, and goes on masking those that were replaced.
 */
export const redactorOf = service((workspace: Workspace): ((text: string) => string) => {
  const secrets = new Set<string>();
  let redact = redactor(secrets);

  function follow<T>(read: () => T, secretsOf: (source: T) => readonly string[]): () => void {
    let last: T | undefined;
    return () => {
      try {
        const source = read();
        if (source === last) return;
        last = source;
        for (const secret of secretsOf(source)) secrets.add(secret);
        redact = redactor(secrets);
      } catch (error) {
        // An unreadable file supplies no key to anything, and is reported where a key is needed.
        if (codeOf(error) === undefined) throw error;
      }
    };
  }

  const keys = keysOf(workspace.core);
  const refreshers = [
    ...layersOf(workspace).map((read) => follow(read, secretsIn)),
    follow(
      () => keys.all(),
      (saved) => saved,
    ),
  ];
  return (text) => {
    for (const refresh of refreshers) refresh();
    return redact(text);
  };
});
