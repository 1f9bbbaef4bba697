import { MousePointerClick, Network } from 'lucide-react';
import { useEffect, useMemo, useRef, useState } from 'react';
import type { ReactNode } from 'react';
import type { Workflow } from '#core/domain/workflow/spec.ts';
import { Button, IconButton } from '#renderer/shared/controls/button.tsx';
import { Combobox } from '#renderer/shared/controls/combobox.tsx';
import { ContextMenu } from '#renderer/shared/controls/menu.tsx';
import { Banner, EmptyState } from '#renderer/shared/controls/states.tsx';
import { toast } from '#renderer/shared/controls/toast.tsx';
import { marksOf, withRoutes } from '#renderer/shared/diagram/marks.ts';
import { useOverlays } from '#renderer/shared/diagram/overlay.ts';
import { incrementalGraph } from '#renderer/shared/diagram/workflow-graph.ts';
import type { StateSummary, WorkflowGraph } from '#renderer/shared/diagram/workflow-graph.ts';
import { select } from '#renderer/shared/documents/actions.ts';
import { useWorkflowDocument } from '#renderer/shared/documents/hooks.ts';
import { fieldOf } from '#renderer/shared/documents/selection.ts';
import type { Point } from '#renderer/shared/graph/geometry.ts';
import { Graph } from '#renderer/shared/graph/graph.tsx';
import type { GraphHandle, GraphProps } from '#renderer/shared/graph/graph.tsx';
import type { GraphSelection } from '#renderer/shared/graph/model.ts';
import { useExportCommands } from '../export/use-export-commands.ts';
import { useLayer } from '../insight/layer.ts';
import { stateOptions } from '../inspector/choices.ts';
import { setMode, showSidePane, useMode } from '../layout.ts';
import { useOwnProblems } from '../use-problems.ts';
import { CanvasCard, CanvasSlug, useRenaming } from './canvas-card.tsx';
import { carriesRole, droppedRole, Palette, rolesOf } from './palette.tsx';
import { useCanvasCommands } from './use-canvas-commands.ts';
import { useCanvasOperations, edgeRefOf } from './use-canvas-operations.ts';
import { rememberViewport, startingViewport } from './viewport.ts';
import styles from './canvas.module.css';

function useWorkflowGraph(workflow: Workflow): WorkflowGraph {
  const problems = useOwnProblems(workflow.slug);
  const [draw] = useState(incrementalGraph);
  return useMemo(() => draw(workflow, problems), [draw, workflow, problems]);
}

/** Apart from the rest of the canvas, so that a session's steps redraw only the graph. */
function LiveGraph({ slug, ...props }: GraphProps<StateSummary> & { slug: string }): ReactNode {
  const ofSession = useOverlays((overlays) => overlays[slug]);
  const overlay = useLayer((layer) => (layer?.workflow === slug ? layer : undefined)) ?? ofSession;
  const problems = useOwnProblems(slug);
  const marks = useMemo(() => withRoutes(marksOf(overlay), problems), [overlay, problems]);
  return (
    <CanvasSlug value={slug}>
      <Graph {...props} marks={marks} follow={overlay?.active?.state} />
    </CanvasSlug>
  );
}

export function WorkflowCanvas({ workflow }: { workflow: Workflow }): ReactNode {
  const { slug } = workflow;
  const { selection, broken } = useWorkflowDocument(slug);
  const mode = useMode();
  const picture = useWorkflowGraph(workflow);
  const [viewport] = useState(() => startingViewport(workflow));
  const element = useRef<HTMLDivElement>(null);
  const graph = useRef<GraphHandle>(null);
  const finder = useRef<HTMLButtonElement>(null);
  const connector = useRef<HTMLButtonElement>(null);
  const menuAt = useRef<Point>({ x: 0, y: 0 });

  const operations = useCanvasOperations(workflow, selection, graph);
  const menu = useCanvasCommands({
    element,
    workflow,
    selection,
    operations,
    editable: !broken,
    menuSpot: () => graph.current?.spotAt(menuAt.current),
    focus: () => graph.current?.element?.focus(),
    openFinder: () => finder.current?.click(),
    openConnector: () => connector.current?.click(),
  });
  useExportCommands(workflow, picture, graph);
  useEffect(() => () => useRenaming.setState(undefined, true), []);

  const shown = useMemo(
    () => ({ nodes: selection.states, edge: selection.edge && fieldOf({ states: [], edge: selection.edge }) }),
    [selection],
  );
  // A field is what the text's cursor, a problem or a refusal points at, and that may be out of sight.
  useEffect(() => {
    const state = selection.edge?.from ?? selection.states[0];
    if (state !== undefined && (selection.origin === 'text' || selection.field)) graph.current?.reveal(state);
  }, [selection]);

  function onSelect({ nodes, edge }: GraphSelection): void {
    if (edge === undefined) return select(slug, { states: nodes });
    const lacksText = picture.edges.some(({ id, label, dashed }) => id === edge && !label && !dashed);
    if (lacksText) showSidePane('inspector', true);
    select(slug, { states: [], edge: edgeRefOf(edge), field: lacksText ? `${edge}.description` : undefined });
  }

  const [only, second] = selection.states;
  const options = useMemo(() => stateOptions(workflow), [workflow]);
  return (
    <div ref={element} className={styles.canvas}>
      {broken && (
        <Banner
          flush
          tone="warning"
          title="The YAML has an error."
          action={
            mode === 'canvas' && (
              <Button size="sm" onClick={() => setMode('split')}>
                Show the text
              </Button>
            )
          }
        >
          This is the last version that could be read.
        </Banner>
      )}
      <div className={styles.stage}>
        <div className={styles.tools}>
          {!broken && <Palette roles={rolesOf(workflow)} add={operations.add} />}
          <div className={styles.pickers}>
            {only !== undefined && second === undefined && !broken && (
              <Combobox
                ref={connector}
                aria-label="Connect to"
                placeholder="Connect to…"
                options={options}
                onChange={(to) => operations.connect(only, to)}
              />
            )}
            <Combobox
              ref={finder}
              aria-label="Find a state"
              placeholder="Find…"
              options={options}
              onChange={operations.show}
            />
          </div>
        </div>
        <ContextMenu items={menu}>
          <div
            className={styles.surface}
            onContextMenu={({ clientX: x, clientY: y }) => (menuAt.current = { x, y })}
            onDragOver={(event) => carriesRole(event) && event.preventDefault()}
            onDrop={(event) => {
              const role = droppedRole(event, workflow);
              if (role) operations.add(role, { at: graph.current?.spotAt({ x: event.clientX, y: event.clientY }) });
            }}
          >
            <LiveGraph
              slug={slug}
              ref={graph}
              label="Canvas"
              {...picture}
              Card={CanvasCard}
              selection={shown}
              onSelect={onSelect}
              onOpen={broken ? undefined : operations.rename}
              editing={broken ? undefined : operations}
              viewport={viewport}
              onViewportChange={(moved) => rememberViewport(slug, moved)}
              controls={
                !broken && (
                  <IconButton
                    size="sm"
                    icon={Network}
                    label="Tidy up"
                    keys="shift+t"
                    onClick={() => void operations.tidy().catch(toast.error)}
                  />
                )
              }
            />
          </div>
        </ContextMenu>
        {workflow.states.size === 0 && (
          <div className={styles.empty}>
            <EmptyState icon={MousePointerClick} title="No states yet">
              Drag an Agent in from the palette. The first state is where a session starts.
            </EmptyState>
          </div>
        )}
      </div>
    </div>
  );
}
