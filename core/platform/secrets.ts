import { isObject, type Json } from '#core/domain/basics/json.ts';
import { readableEntriesIn } from '#core/domain/resources/mcp-file.ts';
import type { Environment } from './environment.ts';

// Recognises credentials. `masks.ts` hides them.

/** `name` is the variable, header or flag that holds it. */
export interface Secret {
  name: string;
  value: string;
}

const SECRET_NAME =
  /(KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|AUTHORIZATION|COOKIE$|(^|_)(PASS|PAT|AUTH))(_|$)/i;
/** These name a secret only inside a value or a command line: the variable `PWD` is a folder. */
const INNER_SECRET_NAME = /^(-k|pwd|sig|signature|bearer|basic)$/i;
/** A name that says where a secret is, or which one, rather than holding it. */
const POINTER_NAME = /_(FILE|PATH|DIR|SOCK|URL|URI|ENDPOINT|HOST|NAME|ID|TYPE)$|^(GIT_CONFIG_KEY|GOOGLE_APPLICATION)_/i;
const AUTH_SCHEME = /^(Bearer|Basic|Token) +/i;
/** `${NAME}` or `${NAME:-fallback}`, as `.mcp.json` writes a variable. */
export const VARIABLE = /\$\{(?:env:)?(\w+)(?::-([^}]*))?\}/g;

/** A key with a well-known prefix, or the password in a URL. */
const SELF_EVIDENT =
  /(?<![\w-])(?:sk-|sk_live_|gh[pousr]_|github_pat_|xox[abp]-|AIza|glpat-)[\w-]{16,}|(?<=:\/\/[^/:@\s]{0,200}:)[^/@\s]+(?=@)/g;
/** What comes before a value, as in `key=`, `"key": ` and `--key `. */
const LEAD = /(?<![\w-])([\w-]{1,64})(\\*["']? ?[=:] ?| )/g;
/** Neither form takes in what a shell would run, so hiding one hides no command. */
const VALUE =
  /\\*(["'])(?:(?:Bearer|Basic|Token) )?((?:[^"'`\\\n()]|\\+[n/])+)\\*\1|(?:(?:Bearer|Basic|Token) )?((?:\$\{[^}\s]*\}|[^\s"'`\\&;,|<>(){}])+)/diy;

function isSecretName(written: string): boolean {
  const name = written.replaceAll('-', '_');
  return SECRET_NAME.test(name) && !POINTER_NAME.test(name);
}

/** Where a text spells out credentials: in a URL, a connection string, JSON, a command line or a script. */
function* placesOfKeys(text: string): Generator<[start: number, end: number]> {
  for (const { 0: key, index } of text.matchAll(SELF_EVIDENT)) yield [index, index + key.length];
  let readUpTo = 0;
  for (const { 0: lead, 1: name = '', 2: sign, index } of text.matchAll(LEAD)) {
    // A value may hold further keys, but to look for them all along a long one would be quadratic.
    if (index < readUpTo - 1000) continue;
    const isFlag = sign === ' ' && name.startsWith('-');
    if (!(INNER_SECRET_NAME.test(name) || (isSecretName(name) && (isFlag || sign !== ' ')))) continue;
    VALUE.lastIndex = index + lead.length;
    const value = VALUE.exec(text);
    if (!value?.indices) continue;
    if (value[3]) readUpTo = VALUE.lastIndex;
    const { 2: quoted, 3: bare = '', indices } = value;
    if (isFlag && isOperand(quoted ?? bare)) continue;
    // A bare word after `token = ` or `Basic ` is code or prose.
    if (quoted || isFlag || sign === '=' || /\d/.test(bare)) yield indices[2] ?? indices[3]!;
  }
}

/** Another flag, a path or an address, which may follow a flag that takes no value. */
function isOperand(word: string): boolean {
  return /^([-./~]|\w+:\/\/)/.test(word);
}

/** For showing a setting or a script: `…` stands for whatever it spells out as a credential, however short. */
export function withoutKeys(text: string): string {
  let [shown, at] = ['', 0];
  for (const [start, end] of [...placesOfKeys(text)].sort(([a], [b]) => a - b)) {
    if (/^\$\{(env:)?\w+\}$|^\$\{\{/.test(text.slice(start, end))) continue;
    if (start >= at) shown += `${text.slice(at, start)}…`;
    at = Math.max(at, end);
  }
  return shown + text.slice(at);
}

/** The credentials among variables or headers, and inside their values. */
export function secretsIn(environment: Environment): Secret[] {
  return Object.entries(environment).flatMap(([name, value = '']) => secretsNamed(name, value));
}

function secretsNamed(name: string, value: string, isWhole = isSecretName(name)): Secret[] {
  const inner = Array.from(placesOfKeys(value), (place) => value.slice(...place));
  return [...(isWhole ? [value.trim().replace(AUTH_SCHEME, '')] : []), ...inner].map((value) => ({ name, value }));
}

/** The credentials in a `.mcp.json`, as written in `env`, `headers`, `oauth`, `args` or a `url`. They may hold `${NAME}`. */
export function secretsInServers(text = ''): Secret[] {
  return Object.entries(readableEntriesIn(text)).flatMap(([server, entry]) => {
    const { env, headers, oauth, args, url } = isObject(entry) ? entry : {};
    const named = [env, headers, oauth].filter(isObject).flatMap(Object.entries<Json>);
    const words = [args, url].flat().filter((word) => typeof word === 'string');
    return [
      ...named.flatMap(([name, value]) => (typeof value === 'string' ? secretsNamed(name, value) : [])),
      ...words.flatMap((word, index) => secretsNamed(server, word, followsKeyFlag(word, words[index - 1]))),
    ];
  });
}

function followsKeyFlag(word: string, before = ''): boolean {
  return /^-[\w-]+$/.test(before) && (isSecretName(before) || INNER_SECRET_NAME.test(before)) && !isOperand(word);
}

/**
 * The variables that a `signalbox.toml` names as holding credentials, as with `token_env` or `client_secret_env`.
 * Not parsed, so that a mistake elsewhere in it unmasks nothing.
 */
export function secretVariablesIn(text = ''): Secret[] {
  const named = text
    .matchAll(/\b(\w+)_env\s*=\s*["'](\w+)/g)
    .filter(([, key = '']) => isSecretName(key) || /^(bearer|user|slack|teams)$/.test(key));
  return Array.from(named, ([, , name = '']) => ({ name, value: `\${${name}}` }));
}

/** Whatever its name, a variable that stands for a credential is one. */
export function filledIn(written: readonly Secret[], environment: Environment): Secret[] {
  return written.flatMap((secret) => {
    const variables = [...secret.value.matchAll(VARIABLE)];
    if (variables.length === 0) return secret;
    return variables.flatMap(([, name = '', fallback = '']) =>
      [environment[name]?.trim() ?? '', fallback].map((value) => ({ name, value })),
    );
  });
}
