import { type Diagnostic, error, FILE_START } from '#core/domain/workflow/diagnostics.ts';

/** A file that cannot be read as text is one more problem to list, and keeps nothing else from being checked. */
export function unreadable(file: string, problem: string): Diagnostic {
  return { ...error('', problem), ...FILE_START, file };
}
