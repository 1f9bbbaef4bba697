import type { Tone } from '../controls/badge.tsx';
import type { Point } from './geometry.ts';

export type Direction = 'down' | 'right';

export interface GraphNode<Data = unknown> {
  id: string;
  /** Its accessible name, and its caption when the graph is too far away for cards. */
  label: string;
  /** The top left corner. A node without one is laid out around those that have one. */
  position?: Point | undefined;
  data: Data;
}

export interface GraphEdge {
  id: string;
  source: string;
  target: string;
  label?: string | undefined;
  /** A word or two above the label, in the edge's tone. */
  tag?: string | undefined;
  tone?: Tone | undefined;
  dashed?: boolean | undefined;
}

/** Emphasis that comes and goes, such as a session's progress. A change of marks moves and routes nothing. */
export interface Marks {
  node?: (id: string) => Tone | undefined;
  edge?: (edge: GraphEdge) => { tone: Tone; count?: number } | undefined;
}

/** Some nodes, or one edge. */
export interface GraphSelection {
  nodes: readonly string[];
  edge?: string | undefined;
}

export type EdgeEnd = 'source' | 'target';

/** What the user may do to a graph. The owner changes its own data, and passes new nodes and edges. */
export interface GraphEditing {
  move: (positions: ReadonlyMap<string, Point>) => void;
  connect: (source: string, target: string) => void;
  /** A connection was dropped on empty space; `position` is where a new node would go. */
  connectToNew: (source: string, position: Point) => void;
  reconnect: (edge: string, end: EdgeEnd, node: string) => void;
}
