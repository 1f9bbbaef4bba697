import { SignalboxError } from '#core/domain/basics/errors.ts';
import { environmentOf } from '#core/workspace/config/environment.ts';
import { redactorOf } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';

/** A message did not go out. The reason is a clause that holds no credential. */
export class Undelivered extends SignalboxError {
  /** Sending the same again cannot help. */
  readonly isFinal: boolean;
  readonly retryAfterMs?: number;

  constructor(workspace: Workspace, reason: string, { isFinal = false, retryAfterMs }: Partial<Undelivered> = {}) {
    super('not-sent', redactorOf(workspace)(reason));
    this.isFinal = isFinal;
    this.retryAfterMs = retryAfterMs;
  }
}

export function credentialIn(workspace: Workspace, variable: string): string {
  const value = environmentOf(workspace)[variable]?.trim();
  if (!value) throw new Undelivered(workspace, `${variable} is not set`);
  return value;
}
