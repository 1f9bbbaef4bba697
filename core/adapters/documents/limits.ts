import { SignalboxError } from '#core/domain/basics/errors.ts';

export const MAX_DOCUMENT_MB = 100;
export const MAX_UNPACKED_MB = 200;
export const MAX_TEXT_CHARS = 32_000_000;
export const MAX_MEMORY_MB = 1024;
export const TIMEOUT_MS = 60_000;

/** The message goes on from a file's name. */
export function unreadable(cause: string): SignalboxError {
  return new SignalboxError('unreadable-document', cause);
}

export function encrypted(): SignalboxError {
  return unreadable('is encrypted. Save a copy without the password.');
}

export function tooMuchText(): SignalboxError {
  return unreadable(`is too large: it holds over ${MAX_TEXT_CHARS / 1e6} million characters.`);
}
