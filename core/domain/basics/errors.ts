/** A failure that a person can act on. Hosts show its message as it is, with no stack trace. */
export class SignalboxError extends Error {
  /** Stable, in kebab case. The CLI exits with 2 for `usage` and `invalid-request`. */
  readonly code: string;

  constructor(code: string, message: string, options?: ErrorOptions) {
    super(message, options);
    this.name = 'SignalboxError';
    this.code = code;
  }
}

/** An error as it crosses a process or transport boundary. */
export interface ErrorData {
  code: string;
  message: string;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a Signalbox, system or SQLite error. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

export function toErrorData(error: unknown): ErrorData {
  return { code: codeOf(error) ?? 'internal', message: messageOf(error) };
}
