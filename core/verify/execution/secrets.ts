import { closeSync, openSync, writeFileSync } from 'node:fs';
import type { Environment } from '#core/platform/environment.ts';
import { secretsIn } from '#core/platform/secrets.ts';
import { configuredSecretsOf, redactorOf } from '#core/workspace/config/environment.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { commandEnvironment } from './environment.ts';

/** For commands that a workflow session sets off: its agent may have written the very code that they run. */
export function environmentWithoutSecrets(workspace: Workspace): Environment {
  const redact = redactorOf(workspace);
  const harmless = Object.entries(commandEnvironment(workspace.core.env)).filter(
    ([name, value = '']) => secretsIn({ [name]: value }).length === 0 && redact(value) === value,
  );
  return Object.fromEntries(harmless);
}

/** An owner-only file that takes a stream byte for byte, but for secrets, wherever the chunks divide them. */
export class MaskedLog implements Disposable {
  readonly #file: number;
  readonly #redact: (text: string) => string;
  readonly #spellings: string[];
  /** The end of the stream so far, for as long as it may be the start of a secret. */
  #withheld = '';

  constructor(workspace: Workspace, path: string) {
    const quoted = (text: string): string => JSON.stringify(text).slice(1, -1);
    this.#redact = redactorOf(workspace);
    this.#spellings = [...configuredSecretsOf(workspace)()]
      .map((secret) => Buffer.from(secret).toString('latin1'))
      .flatMap((secret) => [secret, quoted(secret), quoted(quoted(secret))]);
    this.#file = openSync(path, 'a', 0o600);
  }

  write(chunk: Buffer): void {
    // As latin1, any bytes are a string and come back the same. The NUL keeps a chunk from being taken for JSON.
    const text = this.#redact(`\0${this.#withheld}${chunk.toString('latin1')}`).slice(1);
    const end = Math.min(text.length, ...this.#spellings.map((secret) => startOfUnfinished(secret, text)));
    this.#withheld = text.slice(end);
    writeFileSync(this.#file, text.slice(0, end), 'latin1');
  }

  [Symbol.dispose](): void {
    try {
      writeFileSync(this.#file, this.#withheld, 'latin1');
    } finally {
      closeSync(this.#file);
    }
  }
}

/** Where the longest end of `text` begins that more text could make into `secret`. */
function startOfUnfinished(secret: string, text: string): number {
  for (let start = Math.max(0, text.length - secret.length + 1); start < text.length; start++) {
    if (text[start] === secret[0] && secret.startsWith(text.slice(start))) return start;
  }
  return text.length;
}
