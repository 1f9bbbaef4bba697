import { Focus } from 'lucide-react';
import { createContext, memo, type ReactNode, use, useEffect, useMemo, useRef, useState } from 'react';
import type { Board, BoardArtifact } from '#core/verify/status/board.ts';
import { IconButton } from '#renderer/shared/controls/button.tsx';
import { Graph, type GraphHandle } from '#renderer/shared/graph/graph.tsx';
import type { GraphEdge, GraphNode, Marks } from '#renderer/shared/graph/model.ts';
import { ARTIFACT_ICONS, StateBadge, STATES } from '#renderer/shared/verification/words.tsx';
import { noteOn } from './notes.ts';
import shared from '#renderer/shared/verification/artifacts.module.css';
import styles from './board.module.css';

interface BoardGraphProps {
  graph: Board['graph'];
  /** Those that the filters let through. The others are drawn as outlines. */
  shown: ReadonlyMap<string, BoardArtifact>;
  selected: readonly string[];
  onSelect: (names: readonly string[]) => void;
  onOpen: (name: string) => void;
}

/** A larger graph is looked at for its shape and colours, not read. */
const MOST_READ = 40;

// States reach the cards apart from the nodes, so that a change of state never moves or routes anything.
const Rows = createContext<ReadonlyMap<string, BoardArtifact>>(new Map());

/** The Artifacts, each input before what needs it. A dashed edge joins a child to its parent. */
export function BoardGraph({ graph, shown, selected, onSelect, onOpen }: BoardGraphProps): ReactNode {
  const handle = useRef<GraphHandle>(null);
  const [focus, setFocus] = useState<string>();
  const centre = focus !== undefined && graph.names.includes(focus) ? focus : undefined;
  const { nodes, edges } = useMemo(() => drawingOf(graph, centre), [graph, centre]);
  const marks = useMemo<Marks>(
    () => ({
      node(name) {
        const tone = STATES[shown.get(name)?.state ?? 'UNREVIEWED'].tone;
        return tone === 'neutral' ? undefined : tone;
      },
      edge: ({ source, target }) =>
        selected.includes(source) || selected.includes(target) ? { tone: 'accent' } : undefined,
    }),
    [shown, selected],
  );
  const selection = useMemo(() => ({ nodes: selected }), [selected]);
  const only = selected.length === 1 ? selected[0] : undefined;
  const isRead = nodes.length <= MOST_READ;
  const troubled = shown.values().find(({ state }) => state === 'RED' || state === 'ERROR');
  useEffect(() => {
    if (only !== undefined) handle.current?.reveal(only);
  }, [only]);

  return (
    <Rows value={shown}>
      <div className={styles.graph}>
        <Graph
          key={centre}
          ref={handle}
          label="Artifact graph"
          direction="right"
          staysReadable={isRead}
          follow={isRead && only === undefined ? troubled?.id : undefined}
          {...{ nodes, edges, marks, selection, onOpen, Card }}
          onSelect={(next) => onSelect(next.nodes)}
          controls={
            <IconButton
              icon={Focus}
              size="sm"
              label={centre ? 'Show the whole graph' : 'Show only what is related to the selected Artifact'}
              pressed={centre !== undefined}
              disabled={centre === undefined && only === undefined}
              onClick={() => setFocus(centre ? undefined : only)}
            />
          }
        />
      </div>
    </Rows>
  );
}

function drawingOf(graph: Board['graph'], centre?: string): { nodes: GraphNode<null>[]; edges: GraphEdge[] } {
  const byPair = Map.groupBy(graph.relations, ({ source, target }) => `${source}/${target}`);
  const edges = [...byPair].flatMap(([id, [first, ...rest]]) =>
    first && first.source !== first.target
      ? {
          id,
          source: first.source,
          target: first.target,
          dashed: [first, ...rest].some(({ kind }) => kind === 'child'),
        }
      : [],
  );
  const names = new Set(centre ? [...along(edges, centre, 'source'), ...along(edges, centre, 'target')] : graph.names);
  return {
    nodes: [...names].map((id) => ({ id, label: id, data: null })),
    edges: edges.filter(({ source, target }) => names.has(source) && names.has(target)),
  };
}

/** All that is reached from `start` by going to the `end` of edges. */
function along(edges: GraphEdge[], start: string, end: 'source' | 'target'): Set<string> {
  const from = Map.groupBy(edges, (edge) => (end === 'source' ? edge.target : edge.source));
  const reached = new Set([start]);
  for (const name of reached) for (const edge of from.get(name) ?? []) reached.add(edge[end]);
  return reached;
}

function Card({ node }: { node: GraphNode<null> }): ReactNode {
  const artifact = use(Rows).get(node.id);
  return artifact ? <Face artifact={artifact} /> : <div className={styles.outline}>{node.label}</div>;
}

const Face = memo(function Face({ artifact }: { artifact: BoardArtifact }): ReactNode {
  const { id, kind, state, passed, total } = artifact;
  const Icon = ARTIFACT_ICONS[kind];
  const note = noteOn(artifact);
  return (
    <div className={styles.card}>
      <div className={styles.cardTitle}>
        <Icon size={14} />
        <strong className={shared.clipped} title={id}>
          {id}
        </strong>
      </div>
      <p className={shared.clipped} title={note}>
        {note}
      </p>
      <div className={styles.cardFoot}>
        <StateBadge state={state} />
        {total > 0 && <span title="Evals that pass">{`${passed}/${total}`}</span>}
      </div>
    </div>
  );
});
