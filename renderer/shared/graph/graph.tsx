import { ReactFlow, ReactFlowProvider, ViewportPortal } from '@xyflow/react';
import type { Viewport } from '@xyflow/react';
import '@xyflow/react/base.css';
import { useImperativeHandle, useLayoutEffect, useMemo, useRef, useState } from 'react';
import type { ComponentType, KeyboardEvent, ReactNode, Ref } from 'react';
import { Dots, Outline } from './backdrop.tsx';
import { graphContext } from './context.ts';
import type { GraphContext } from './context.ts';
import { EdgeLayer } from './edge-layer.tsx';
import { boundsOf, centreOf, contains, GRID, overlaps, rectAround, snap } from './geometry.ts';
import type { Boxes, Point, Size } from './geometry.ts';
import './graph.css';
import { freeSpot, stepFrom } from './layout/around.ts';
import type { LayoutProblem, Positions } from './layout/problem.ts';
import { layOut, useLayout } from './layout/use-layout.ts';
import { Minimap } from './minimap.tsx';
import type { Direction, GraphEdge, GraphEditing, GraphNode, GraphSelection, Marks } from './model.ts';
import { nodeTypes, useFlowNodes } from './node-frame.tsx';
import { MAX_ZOOM, MIN_ZOOM, useCamera } from './use-camera.ts';
import { useDrawnAreas } from './use-drawn-areas.ts';
import { useFraming } from './use-framing.ts';
import { useGestures } from './use-gestures.ts';
import { useLinking } from './use-linking.tsx';
import { useScene } from './use-scene.ts';
import { ViewControls, ZOOM_STEP } from './view-controls.tsx';

export interface GraphHandle {
  element: HTMLElement | null;
  boxes: Boxes;
  fit: () => void;
  /** Brings a node into view, as soon as it exists. */
  reveal: (id: string) => void;
  /** The position of a node centred under a point of the screen, or beside what is there. */
  spotAt: (client: Point) => Point;
  /** A free position after a node, or else in the middle of the view, for nodes that stand `spread` apart. */
  freeSpot: (after?: string, spread?: Size) => Point;
  /** Fresh positions for all nodes, placed or not. */
  tidy: () => Promise<Positions>;
}

export interface GraphProps<Data> {
  /** The accessible name of the whole. */
  label: string;
  /** Keep `nodes`, `edges`, `marks`, `nodeSize` and each unchanged node the same between renders. */
  nodes: readonly GraphNode<Data>[];
  edges: readonly GraphEdge[];
  /** The inside of a node; the graph draws its frame. */
  Card: ComponentType<{ node: GraphNode<Data> }>;
  /** Multiples of 20 keep edges centred. */
  nodeSize?: Size;
  direction?: Direction;
  marks?: Marks | undefined;
  selection?: GraphSelection | undefined;
  onSelect?: ((selection: GraphSelection) => void) | undefined;
  /** A double click on a node, or Enter. */
  onOpen?: ((id: string) => void) | undefined;
  /** Without it the graph is read-only. */
  editing?: GraphEditing | undefined;
  /** A node to keep in view as it changes. */
  follow?: string | undefined;
  /** Where the view starts. Without it, the whole graph is shown. */
  viewport?: Viewport | undefined;
  /** A graph that would be too small to read is shown in part, around `follow`, until the user asks for all of it. */
  staysReadable?: boolean;
  /** With nothing, the view is back to showing the whole graph. */
  onViewportChange?: ((viewport: Viewport | undefined) => void) | undefined;
  /** More buttons for the bar of view controls. */
  controls?: ReactNode;
  ref?: Ref<GraphHandle> | undefined;
}

const NODE_SIZE: Size = { width: 200, height: 80 };
const NO_SELECTION: GraphSelection = { nodes: [] };
const NO_NODES: ReadonlySet<string> = new Set();
const SNAP_GRID: [number, number] = [GRID, GRID];
/** Below this zoom, small text and the dots of the grid are a grey wash. Cards can style `[data-distant] &`. */
const DETAIL_ZOOM = 0.6;
const HANDLE_ZOOM = 0.2;

/** A directed graph that lays itself out and routes its edges. It fills its parent. */
export function Graph<Data>(props: GraphProps<Data>): ReactNode {
  const { nodes, edges, nodeSize: size = NODE_SIZE, direction = 'down' } = props;
  const problem = useMemo(
    () => ({ ids: nodes.map(({ id }) => id), edges, size, direction }),
    [nodes, edges, size, direction],
  );
  const boxes = useLayout(nodes, problem);
  if (!boxes) return <div className="graph" role="status" aria-label="Laying out the graph" />;
  return (
    <ReactFlowProvider>
      <Surface {...(props as GraphProps<unknown>)} problem={problem} resting={boxes} />
    </ReactFlowProvider>
  );
}

function Surface({
  problem,
  resting,
  ref,
  ...props
}: GraphProps<unknown> & { problem: LayoutProblem; resting: Boxes }): ReactNode {
  const { nodes, edges, Card, marks, editing, selection = NO_SELECTION, follow, viewport } = props;
  const element = useRef<HTMLDivElement>(null);
  const [ready, setReady] = useState(false);
  const [snaps, setSnaps] = useState(true);
  const select = (next: GraphSelection): void => props.onSelect?.(next);
  const selected = useMemo(() => new Set(selection.nodes), [selection.nodes]);
  const bounds = useMemo(() => boundsOf(resting.values()), [resting]);

  const camera = useCamera();
  const gestures = useGestures({ camera, boxes: resting, selection, select, open: props.onOpen, editing });
  const linking = useLinking(camera, resting, problem, editing);
  const drawn = useDrawnAreas(camera, ready);
  const distant = drawn && drawn.detail.zoom < DETAIL_ZOOM;
  const { drag, hovered } = gestures;
  const scene = useScene({ ...problem, nodes, resting, area: drawn?.detail.area, drag, selected, hovered });
  const flowNodes = useFlowNodes(scene.cards, scene.boxes, selected, marks);
  const labels = scene.whole ? scene.routes.flatMap(({ label }) => label?.box ?? []) : [];
  const roomToGrow = editing && nodes.length < 3 ? [{ ...bounds, height: 5 * problem.size.height }] : [];
  const framing = useFraming({
    camera,
    boxes: resting,
    bounds: boundsOf([bounds, ...labels, ...roomToGrow]),
    startsFitted: !viewport,
    ready,
    refitsOnChange: !editing,
    leastZoom: props.staysReadable ? DETAIL_ZOOM + 0.2 : undefined,
    follow,
    busy: drag !== undefined || linking.preview !== undefined,
  });

  const latest = useRef({ select, startLink: linking.start });
  const toReveal = useRef<string>(undefined);
  function revealPending(): void {
    const box = toReveal.current === undefined ? undefined : resting.get(toReveal.current);
    if (!box) return;
    toReveal.current = undefined;
    if (!contains(camera.visible(), box) || scene.far) framing.release();
    camera.reveal(box);
  }
  useLayoutEffect(() => {
    latest.current = { select, startLink: linking.start };
    revealPending();
  });
  const editable = editing !== undefined;
  const context = useMemo<GraphContext>(
    () => ({
      Card,
      selectEdge: (edge) => latest.current.select({ nodes: [], edge }),
      startLink: editable ? (event, link) => latest.current.startLink(event, link) : undefined,
    }),
    [Card, editable],
  );

  useImperativeHandle(ref, () => ({
    element: element.current,
    boxes: resting,
    fit: framing.fit,
    reveal(id) {
      toReveal.current = id;
      revealPending();
    },
    spotAt(client) {
      const spot = rectAround(camera.toGraph(client), problem.size);
      const taken = [...resting.values()];
      return taken.some((box) => overlaps(box, spot)) ? freeSpot(problem, spot, taken) : snap(spot);
    },
    freeSpot(after, spread = { width: 0, height: 0 }) {
      const size = { width: problem.size.width + spread.width, height: problem.size.height + spread.height };
      const box = after === undefined ? undefined : resting.get(after);
      const wanted = box ? stepFrom(problem, box, 1) : rectAround(centreOf(camera.visible()), size);
      return freeSpot({ ...problem, size }, wanted, [...resting.values()]);
    },
    tidy: () => layOut(problem),
  }));

  function zoomBy(factor: number): void {
    framing.release();
    camera.zoomBy(factor);
  }

  function onKeyDown(event: KeyboardEvent<HTMLElement>): void {
    gestures.onKeyDown(event);
    if (event.ctrlKey || event.metaKey || event.target instanceof HTMLInputElement) return;
    if (event.key === '+' || event.key === '=') zoomBy(ZOOM_STEP);
    if (event.key === '-') zoomBy(1 / ZOOM_STEP);
    if (event.key === '0') framing.fit();
  }

  return (
    <graphContext.Provider value={context}>
      <div
        ref={element}
        className="graph"
        role="group"
        aria-label={props.label}
        tabIndex={0}
        data-nodes={drawn && nodes.length}
        data-tiny={(drawn && drawn.detail.zoom < HANDLE_ZOOM) || undefined}
        data-distant={distant || undefined}
        onKeyDown={onKeyDown}
        // The pan gesture swallows the press that would otherwise bring the keys here.
        onPointerDownCapture={({ currentTarget, target }) => {
          const onSurface =
            target instanceof Element && target.closest('.react-flow__pane') && !target.closest('input');
          if (onSurface) currentTarget.focus({ preventScroll: true });
        }}
      >
        <ReactFlow
          {...gestures.flowProps}
          nodes={flowNodes}
          nodeTypes={nodeTypes}
          {...(viewport && { defaultViewport: viewport })}
          minZoom={MIN_ZOOM}
          maxZoom={MAX_ZOOM}
          nodesDraggable={editable}
          elementsSelectable={editable}
          nodesConnectable={false}
          nodeDragThreshold={3}
          snapToGrid={snaps}
          snapGrid={SNAP_GRID}
          panOnScroll
          panOnScrollSpeed={1}
          zoomOnDoubleClick={false}
          deleteKeyCode={null}
          panActivationKeyCode={null}
          disableKeyboardA11y
          attributionPosition="bottom-right"
          onInit={() => setReady(true)}
          // A layer of its own makes a pan cheap, but would keep text blurred after a zoom.
          onMoveStart={() => element.current?.toggleAttribute('data-moving', true)}
          onMove={(event) => event && framing.release()}
          onMoveEnd={(_, moved) => {
            element.current?.toggleAttribute('data-moving', false);
            props.onViewportChange?.(framing.isFitted() ? undefined : moved);
          }}
        >
          <ViewportPortal>
            {drawn && !scene.far && <Dots area={(drawn.ahead ?? drawn.detail).area} />}
            {drawn && (scene.far || (drawn.ahead && !scene.whole)) && (
              <Outline {...scene.outline} {...(drawn.ahead ?? drawn.detail)} marks={marks} selected={selected} />
            )}
            <EdgeLayer routes={scene.routes} selected={selection.edge} selectedNodes={selected} marks={marks} />
            {linking.preview}
          </ViewportPortal>
        </ReactFlow>
        {drawn && nodes.length > 0 && (
          <Minimap {...{ camera, nodes, edges, marks, bounds }} boxes={resting} selected={NO_NODES} />
        )}
        <ViewControls zoomBy={zoomBy} fit={framing.fit} snap={editable ? { on: snaps, set: setSnaps } : undefined}>
          {props.controls}
        </ViewControls>
      </div>
    </graphContext.Provider>
  );
}
