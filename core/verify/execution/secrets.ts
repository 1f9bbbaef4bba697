import { closeSync, openSync, writeFileSync } from 'node:fs';
import type { Environment } from '#core/platform/environment.ts';
import { secretsIn } from '#core/platform/secrets.ts';
import { redactorOf, secretsOf } from '#core/workspace/config/secrets.ts';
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
  readonly #redact: (piece: string, isLast?: boolean) => string;

  constructor(workspace: Workspace, path: string) {
    this.#redact = secretsOf(workspace).masks.inPieces();
    this.#file = openSync(path, 'a', 0o600);
  }

  write(chunk: Buffer): void {
    // As Latin-1, any bytes are a string and come back the same.
    writeFileSync(this.#file, this.#redact(chunk.toString('latin1')), 'latin1');
  }

  [Symbol.dispose](): void {
    try {
      writeFileSync(this.#file, this.#redact('', true), 'latin1');
    } finally {
      closeSync(this.#file);
    }
  }
}
