import type { Environment } from '../core.ts';

const MASK = '[redacted]';
const MIN_SECRET_LENGTH = 8;

const SECRET_NAME =
  /(KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|AUTHORIZATION|(^|_)(PASS|PAT|AUTH))(_|$)/i;
/** A name that says where a secret is, or which one, rather than holding it. */
const POINTER_NAME = /_(FILE|PATH|DIR|SOCK|URL|URI|ENDPOINT|HOST|NAME|ID|TYPE)$|^(GIT_CONFIG_KEY|GOOGLE_APPLICATION)_/i;
const KEY_SHAPE = /^(sk-|sk_live_|gh[pousr]_|github_pat_|xox[abp]-|AIza|glpat-)[\w-]{16,}$/;
const URL_PASSWORD = /^[a-z][\w+.-]*:\/\/[^/:@\s]*:([^/@\s]+)@/i;
/** What people type for a server that wants no key: one ordinary word, or a well-known stand-in. */
const PLACEHOLDER = /^([A-Za-z][a-z]{0,11}|[A-Z]{1,12}|lm-studio|not[-_ ](needed|required|used))$/;
const JSON_STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/g;

/** The values in an environment that look like credentials. */
export function secretsIn(environment: Environment): string[] {
  return Object.entries(environment).flatMap(([name, value = '']) => {
    if (KEY_SHAPE.test(value) || (SECRET_NAME.test(name) && !POINTER_NAME.test(name))) return value.trim();
    return URL_PASSWORD.exec(value)?.[1] ?? [];
  });
}

/** A function that masks `secrets` in a text. In JSON only the inside of strings changes, so it stays valid. */
export function redactor(secrets: Iterable<string>): (text: string) => string {
  const plain = [...secrets]
    .filter((secret) => secret.length >= MIN_SECRET_LENGTH && !PLACEHOLDER.test(secret))
    // A file of any kind is searched as Latin-1.
    .flatMap((secret) => [secret, Buffer.from(secret).toString('latin1')]);
  const quoted = plain.flatMap((secret) => [escaped(secret), escaped(escaped(secret))]);
  const spellings = [...new Set([...plain, ...quoted])];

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
