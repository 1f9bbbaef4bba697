import type { EdgeRef } from '#core/domain/editing/operations.ts';

/** What canvas, inspector and text all point at. With nothing in it, that is the workflow as a whole. */
export interface Selection {
  states: readonly string[];
  /** A selected edge. `states` is then empty. */
  edge?: EdgeRef;
  /** A dotted field inside the selected state or edge, or of the workflow. */
  field?: string;
  /** Set when it follows the text's cursor, which must then be left where it is. */
  origin?: 'text';
}

export const NOTHING: Selection = { states: [] };

/** The selection that holds a dotted field. */
export function selectionAt(field: string): Selection {
  const [top, from, key, index] = field.split('.');
  if (top !== 'states' || from === undefined) return { states: [], field };
  if (key === 'transitions' && index !== undefined) return { states: [], edge: { from, index: Number(index) }, field };
  return { states: [from], field };
}

/** The dotted field that stands for a selection in the text. */
export function fieldOf({ states, edge, field }: Selection): string | undefined {
  if (field) return field;
  if (edge) return `states.${edge.from}.${edge.index === 'on_error' ? 'on_error' : `transitions.${edge.index}`}`;
  return states.length === 1 ? `states.${states[0]}` : undefined;
}
