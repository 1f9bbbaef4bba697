import { isObject, type Json, jsonWithin } from '#core/domain/basics/json.ts';
import type { Environment } from './environment.ts';

const MASK = '[redacted]';
const MIN_SECRET_LENGTH = 8;

const SECRET_NAME =
  /(KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|AUTHORIZATION|COOKIE$|(^|_)(PASS|PAT|AUTH))(_|$)/i;
/** A name that says where a secret is, or which one, rather than holding it. */
const POINTER_NAME = /_(FILE|PATH|DIR|SOCK|URL|URI|ENDPOINT|HOST|NAME|ID|TYPE)$|^(GIT_CONFIG_KEY|GOOGLE_APPLICATION)_/i;
const KEY_SHAPE = /^(sk-|sk_live_|gh[pousr]_|github_pat_|xox[abp]-|AIza|glpat-)[\w-]{16,}$/;
const URL_PASSWORD = /^[a-z][\w+.-]*:\/\/[^/:@\s]*:([^/@\s]+)@/i;
/** What people type for a server that wants no key: one ordinary word, or a well-known stand-in. */
const PLACEHOLDER = /^([A-Za-z][a-z]{0,11}|[A-Z]{1,12}|lm-studio|not[-_ ](needed|required|used))$/;
const AUTH_SCHEME = /^(Bearer|Basic|Token) +/i;
/** `${NAME}` or `${NAME:-fallback}`, as `.mcp.json` writes a variable. */
export const VARIABLE = /\$\{(?:env:)?(\w+)(?::-([^}]*))?\}/g;
const JSON_STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/g;

/** The values among variables or headers that look like credentials. */
export function secretsIn(environment: Environment): string[] {
  return Object.entries(environment).flatMap(([name, value = '']) => secretsNamed(name, value));
}

function secretsNamed(written: string, value: string): string[] {
  const name = written.replaceAll('-', '_');
  if (KEY_SHAPE.test(value) || (SECRET_NAME.test(name) && !POINTER_NAME.test(name)))
    return [value.trim().replace(AUTH_SCHEME, '')];
  return URL_PASSWORD.exec(value)?.slice(1) ?? [];
}

/** The credentials in a `.mcp.json`, as written in `env`, `headers`, `args` or a `url`. They may hold `${NAME}`. */
export function secretsInServers(text = ''): string[] {
  const servers = jsonWithin(text)?.mcpServers;
  return Object.values(isObject(servers) ? servers : {})
    .filter(isObject)
    .flatMap(({ env, headers, args, url }) => [
      ...[env, headers].filter(isObject).flatMap(Object.entries<Json>),
      ...(Array.isArray(args) ? args.map((arg, index) => namedArgument(arg, args[index - 1])) : []),
      ...(typeof url === 'string' ? [['', url] as const, ...(URL.parse(url)?.searchParams ?? [])] : []),
    ])
    .flatMap(([name, value]) => (typeof value === 'string' ? secretsNamed(name, value) : []));
}

/** `${NAME}` for each `token_env` of a `signalbox.toml`. Not parsed, so that a mistake elsewhere in it unmasks nothing. */
export function webhookTokensIn(text = ''): string[] {
  return Array.from(text.matchAll(/\btoken_env\s*=\s*["'](\w+)/g), ([, name]) => `\${${name}}`);
}

/** Whatever its name, a variable that stands for a credential is one. */
export function filledIn(written: readonly string[], environment: Environment): string[] {
  return written.flatMap((secret) => {
    const variables = [...secret.matchAll(VARIABLE)];
    if (variables.length === 0) return secret;
    return variables.flatMap(([, name = '', fallback = '']) => [environment[name]?.trim() ?? '', fallback]);
  });
}

/** `--api-key=x`, `API_KEY=x` and `Authorization: x` name themselves. Any other is named by a flag before it. */
function namedArgument(arg: Json, before: Json | undefined): readonly [string, Json] {
  const [, name, value] = (typeof arg === 'string' && /^([\w-]+)(?:=|:(?!\/\/))(.+)$/.exec(arg)) || [];
  if (name && value) return [name, value];
  const isValue =
    typeof before === 'string' && /^--[\w-]+$/.test(before) && typeof arg === 'string' && !/^[-./~]/.test(arg);
  return [isValue ? before : '', arg];
}

/** Each way in which the secrets that are worth masking can be written. */
function spellingsOf(secrets: Iterable<string>): { all: string[]; quoted: string[] } {
  const plain = [...secrets]
    .filter((secret) => secret.length >= MIN_SECRET_LENGTH && !PLACEHOLDER.test(secret))
    // A file of any kind is searched as Latin-1.
    .flatMap((secret) => [secret, Buffer.from(secret).toString('latin1')]);
  const quoted = plain.flatMap((secret) => [escaped(secret), escaped(escaped(secret))]);
  return { all: [...new Set([...plain, ...quoted])], quoted };
}

/** Masks a text that arrives in pieces. An ending that may be the start of a secret waits for the next piece. */
export function pieceRedactor(secrets: Iterable<string>): (piece: string) => string {
  const { all } = spellingsOf(secrets);
  if (all.length === 0) return (piece) => piece;
  const pattern = new RegExp(anyOf(all), 'g');
  const longest = Math.max(...all.map(({ length }) => length));
  let held = '';
  return (piece) => {
    const text = held + piece;
    const isUnfinished = (rest: string): boolean => all.some((secret) => secret !== rest && secret.startsWith(rest));
    const found = [...text.matchAll(pattern)];
    const isInsideOne = (at: number): boolean =>
      found.some(({ 0: { length }, index }) => index < at && at < index + length);
    let end = Math.max(0, text.length - longest);
    while (end < text.length && (!isUnfinished(text.slice(end)) || isInsideOne(end))) end++;
    held = text.slice(end);
    return text.slice(0, end).replace(pattern, MASK);
  };
}

/** A function that masks `secrets` in a text. In JSON only the inside of strings changes, so it stays valid. */
export function redactor(secrets: Iterable<string>): (text: string) => string {
  const { all: spellings, quoted } = spellingsOf(secrets);
  return (text) => {
    if (!spellings.some((secret) => text.includes(secret))) return text;
    if (!isJson(text)) return text.replace(new RegExp(anyOf(spellings), 'g'), MASK);
    // Escapes are matched too, so that no secret is found starting in the middle of one.
    const secretOrEscape = new RegExp(String.raw`(${anyOf(quoted)})|\\u.{4}|\\.`, 'g');
    return text.replace(JSON_STRING, (literal) =>
      literal.replace(secretOrEscape, (match, secret) => (secret ? MASK : match)),
    );
  };
}

export function maskedBytes(content: string | Uint8Array, redact: (text: string) => string): Uint8Array {
  if (typeof content === 'string') return Buffer.from(redact(content));
  // Latin-1 maps each byte to one character and back, so a file of any kind keeps all its other bytes.
  const text = Buffer.from(content.buffer, content.byteOffset, content.length).toString('latin1');
  const masked = redact(text);
  return masked === text ? content : Buffer.from(masked, 'latin1');
}

/** Longest first, so that a secret which contains another leaves no remainder. */
function anyOf(texts: string[]): string {
  return texts
    .toSorted((a, b) => b.length - a.length)
    .map((text) => RegExp.escape(text))
    .join('|');
}

function escaped(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}

function isJson(text: string): boolean {
  try {
    return typeof JSON.parse(text) !== 'number';
  } catch {
    return false;
  }
}
