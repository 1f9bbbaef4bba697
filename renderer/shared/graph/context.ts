import { createContext, use } from 'react';
import type { ComponentType, PointerEvent } from 'react';
import type { EdgeEnd, GraphEdge, GraphNode } from './model.ts';

/** A connection being drawn: a new one from a node, or one end of an existing edge. */
export type Link = { source: string } | { edge: GraphEdge; end: EdgeEnd };

/** What nodes and edges need from their graph. It stays the same across renders, so that it never redraws them. */
export interface GraphContext {
  Card: ComponentType<{ node: GraphNode }>;
  selectEdge: (id: string) => void;
  /** Absent when the graph is read-only. */
  startLink: ((event: PointerEvent, link: Link) => void) | undefined;
}

export const graphContext = createContext<GraphContext | undefined>(undefined);

export function useGraph(): GraphContext {
  return use(graphContext)!;
}
