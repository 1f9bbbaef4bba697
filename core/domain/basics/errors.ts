import type { ErrorCode } from './error-codes.ts';

/** One of Signalbox's own codes, or one of the system's or SQLite's, such as `ENOENT`. */
export type AnyErrorCode = ErrorCode | Uppercase<string>;

/** A failure that a person can act on. Hosts show its message as it is, with no stack trace. */
export class SignalboxError extends Error {
  /** The CLI exits with 2 for `usage` and `invalid-request`. */
  readonly code: ErrorCode;
  /** A provider, or the database of several machines, is down for now, and trying again costs nothing. */
  declare isOutage?: boolean;
  /** A provider refuses this request for what it holds, and will each time. */
  declare isPermanent?: boolean;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.name = 'SignalboxError';
    this.code = code;
  }
}

/** An error as it crosses a process or transport boundary. */
export interface ErrorData {
  code: AnyErrorCode;
  message: string;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a Signalbox, system or SQLite error. */
export function codeOf(error: unknown): AnyErrorCode | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string'
    ? (error.code as AnyErrorCode)
    : undefined;
}

export function toErrorData(error: unknown): ErrorData {
  return { code: codeOf(error) ?? 'internal', message: messageOf(error) };
}

/** An error that has crossed a boundary, to be thrown again with the code that it came with. */
export function fromErrorData({ code, message }: ErrorData): SignalboxError {
  return new SignalboxError(code as ErrorCode, message);
}

export function hasCode(error: unknown, codes: readonly AnyErrorCode[]): boolean {
  return codes.some((code) => code === codeOf(error));
}

export function isOutage(error: unknown): boolean {
  return error instanceof SignalboxError && error.isOutage === true;
}

/** What `work` gives, or nothing if it throws. */
export function orNothing<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** As `orNothing`, for the failures that `ignoring` takes. */
export function tolerating<T>(work: () => T, codes?: readonly AnyErrorCode[]): T | undefined {
  try {
    return work();
  } catch (error) {
    return ignoring(codes)(error);
  }
}

/** For a promise's `catch`. It takes an error with one of `codes`, or with any code: one that has none is a bug. */
export function ignoring(codes?: readonly AnyErrorCode[]): (error: unknown) => undefined {
  return (error) => {
    if (!(codes ? hasCode(error, codes) : codeOf(error))) throw error;
  };
}
