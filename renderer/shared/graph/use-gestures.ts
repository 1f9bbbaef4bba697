import { useReactFlowStoreApi } from '@xyflow/react';
import type { ReactFlowProps } from '@xyflow/react';
import { useRef, useState } from 'react';
import type { FocusEvent, KeyboardEvent, MouseEvent } from 'react';
import { GRID, nodeAt, overlaps, rectBetween } from './geometry.ts';
import type { Boxes, Point } from './geometry.ts';
import type { GraphEditing, GraphSelection } from './model.ts';
import { ARROWS, nodeTowards } from './navigation.ts';
import type { FlowNode } from './node-frame.tsx';
import type { Camera } from './use-camera.ts';
import type { Drag } from './use-scene.ts';

interface GestureInput {
  camera: Camera;
  boxes: Boxes;
  selection: GraphSelection;
  select: (selection: GraphSelection) => void;
  open: ((id: string) => void) | undefined;
  editing: GraphEditing | undefined;
}

interface Gestures {
  drag: Drag | undefined;
  hovered: string | undefined;
  /** Props for React Flow, which sees only the nodes drawn as cards: selection and group moves are worked out here. */
  flowProps: ReactFlowProps<FlowNode>;
  onKeyDown: (event: KeyboardEvent<HTMLElement>) => void;
}

const adds = (event: { shiftKey: boolean; metaKey: boolean; ctrlKey: boolean }): boolean =>
  event.shiftKey || event.metaKey || event.ctrlKey;

export function useGestures({ camera, boxes, selection, select, open, editing }: GestureInput): Gestures {
  const { selectionStore } = useReactFlowStoreApi();
  const [drag, setDrag] = useState<Drag>();
  const [hovered, setHovered] = useState<string>();
  const boxStart = useRef<Point>({ x: 0, y: 0 });
  const pointOf = (event: MouseEvent): Point => camera.toGraph({ x: event.clientX, y: event.clientY });

  function moveBy(ids: Iterable<string>, by: Point): void {
    const moved = [...ids].flatMap((id) => {
      const box = boxes.get(id);
      return box ? [[id, { x: Math.round(box.x + by.x), y: Math.round(box.y + by.y) }] as const] : [];
    });
    if (moved.length > 0 && (by.x !== 0 || by.y !== 0)) editing?.move(new Map(moved));
  }

  function offsetOf({ id, position }: FlowNode): Point {
    const { x, y } = boxes.get(id) ?? position;
    return { x: position.x - x, y: position.y - y };
  }

  function ensureSelected(id: string): readonly string[] {
    if (selection.nodes.includes(id)) return selection.nodes;
    select({ nodes: [id] });
    return [id];
  }

  function onKeyDown(event: KeyboardEvent<HTMLElement>): void {
    const { target, key } = event;
    if (!(target instanceof Element) || !event.currentTarget.contains(target) || target.closest('input')) return;
    const [heading, current] = [ARROWS[key], selection.nodes.findLast((id) => boxes.has(id))];
    const command = event.metaKey || event.ctrlKey;
    if (heading && event.shiftKey) moveBy(selection.nodes, { x: heading.x * GRID, y: heading.y * GRID });
    else if (heading && !command && !event.altKey) {
      const next = current === undefined ? boxes.keys().next().value : nodeTowards(boxes, current, heading);
      if (next === undefined) return;
      // The focused card may scroll out of the drawing, and the keys must keep arriving.
      event.currentTarget.focus();
      select({ nodes: [next] });
      camera.reveal(boxes.get(next)!);
    } else if (key === 'a' && command && editing) select({ nodes: [...boxes.keys()] });
    else if (key === 'Escape' && (current !== undefined || selection.edge)) select({ nodes: [] });
    else if (key === 'Enter' && current !== undefined && open && !target.closest('button, a')) open(current);
    else return;
    event.preventDefault();
  }

  const flowProps: ReactFlowProps<FlowNode> = {
    onNodeClick(event, { id }) {
      if (!adds(event) || !editing) return select({ nodes: [id] });
      const others = selection.nodes.filter((other) => other !== id);
      select({ nodes: others.length < selection.nodes.length ? others : [...others, id] });
    },
    onNodeDoubleClick: (_, { id }) => open?.(id),
    onNodeDragStart: (_, node) => setDrag({ held: node.id, ids: new Set(ensureSelected(node.id)), by: offsetOf(node) }),
    onNodeDrag: (_, node) => setDrag((current) => current && { ...current, by: offsetOf(node) }),
    onNodeDragStop(_, node) {
      moveBy(drag?.ids ?? [node.id], offsetOf(node));
      setDrag(undefined);
    },
    onPaneClick: () => select({ nodes: [] }),
    onSelectionStart() {
      const { startX: x = 0, startY: y = 0 } = selectionStore.getState().userSelectionRect ?? {};
      boxStart.current = { x, y };
    },
    onSelectionEnd(event) {
      const area = rectBetween(boxStart.current, pointOf(event));
      select({ nodes: [...boxes].filter(([, box]) => overlaps(box, area)).map(([id]) => id) });
    },
    onPointerMove(event) {
      if (event.buttons === 0) setHovered(nodeAt(boxes, pointOf(event)));
    },
    onContextMenu(event) {
      const edge = event.target instanceof Element && event.target.closest('[data-edge]')?.getAttribute('data-edge');
      const node = nodeAt(boxes, pointOf(event));
      if (node !== undefined) ensureSelected(node);
      else select(edge ? { nodes: [], edge } : { nodes: [] });
    },
    onFocus({ target }: FocusEvent<HTMLElement>) {
      const id = target.matches('.react-flow__node:focus-visible') ? target.dataset.id : undefined;
      if (id === undefined) return;
      ensureSelected(id);
      camera.reveal(boxes.get(id)!);
    },
  };
  return { drag, hovered, flowProps, onKeyDown };
}
