import { codeOf } from '../pure/errors.ts';
import { Suspension } from './parking.ts';
import type { Run } from './run.ts';

/** The journal cannot be written, or is no longer this process's to write. */
const JOURNAL_CODES = ['storage', 'conflict', 'session-busy', 'ENOSPC', 'EDQUOT'];

/** These end the whole turn with their own code. No hook, grader or `on_error` route may absorb them. */
export const TURN_ENDING_CODES: readonly string[] = ['spending-cap', 'replay-diverged'];

/** Whether nothing more may be committed: the run was stopped, or the journal refuses it. */
export function stopsRun(run: Run, error: unknown): boolean {
  return run.signal.aborted || JOURNAL_CODES.includes(codeOf(error) ?? '');
}

/** Whether an error is the failure of the hook or state that met it, and not something that must pass through. */
export function isOwnFailure(run: Run, error: unknown): boolean {
  return !(error instanceof Suspension || stopsRun(run, error) || TURN_ENDING_CODES.includes(codeOf(error) ?? ''));
}
