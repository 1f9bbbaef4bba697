import type { ErrorCode } from '#core/domain/basics/error-codes.ts';
import { type AnyErrorCode, hasCode } from '#core/domain/basics/errors.ts';
import { Suspension } from './parking.ts';
import type { Runner } from './runner.ts';

/** The journal cannot be written, or is no longer this process's to write, or the session needs another worker. */
const JOURNAL_CODES: AnyErrorCode[] = ['storage', 'conflict', 'session-busy', 'elsewhere', 'ENOSPC', 'EDQUOT'];

/**
 * These end the whole turn with their own code. No hook, grader, caller or `on_error` route may absorb them: a caller
 * that was told of a child's `turn-error` would call it afresh, and repeat all that it had done.
 */
export const TURN_ENDING_CODES: readonly ErrorCode[] = ['spending-cap', 'replay-diverged', 'turn-error'];

/** Whether nothing more may be committed: the runner was stopped, or the journal refuses it. */
export function stopsRunner(runner: Runner, error: unknown): boolean {
  return runner.signal.aborted || hasCode(error, JOURNAL_CODES);
}

/** Whether an error is the failure of the hook or state that met it, and not something that must pass through. */
export function isOwnFailure(runner: Runner, error: unknown): boolean {
  // A half-edited signalbox.toml, or a folder that awaits trust, says nothing about the hook that happened to be running.
  const endsTurn = hasCode(error, [...TURN_ENDING_CODES, 'invalid-config', 'untrusted']);
  return !(error instanceof Suspension || stopsRunner(runner, error) || endsTurn);
}
