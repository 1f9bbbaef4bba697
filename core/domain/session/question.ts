import { evidencePathIssue } from '../kernel/moves.ts';
import { fillIn, shownValues, substituteArguments } from '../workflow/references.ts';
import type { Variables } from '../workflow/variables.ts';
import type { Question } from './parks.ts';

/** A human state's instructions, with the session's variables filled in. */
export function instructionsOf(text: string | undefined, variables: Variables): Omit<Question, 'transitions'> {
  if (!text?.includes('${{')) return { instructions: text };
  const values = shownValues(text, variables);
  return { instructions: fillIn(text, values), template: { text, values } };
}

/**
 * The paths that a human state's `evidence` stands for. A variable may hold one path or a list, and opens no more than
 * an agent could attach. An entry that names no such path stays as it is written, and so shows as missing.
 */
export function evidencePaths(written: readonly string[], variables: Variables): string[] {
  return written.flatMap((entry) => {
    if (!entry.includes('${{')) return entry;
    const filled = substituteArguments({ entry }, variables, { keepTypes: true });
    const paths = filled.ok ? [filled.value.entry].flat() : [undefined];
    return paths.map((path) => (typeof path === 'string' && !evidencePathIssue(path) ? path : entry));
  });
}
