import type { RefObject } from 'react';
import { valueAt } from '#core/domain/basics/json.ts';
import { copyStates, pasteStates } from '#core/domain/editing/clipboard.ts';
import { deleteElements, moveStates, reconnect } from '#core/domain/editing/operations.ts';
import type { EdgeRef } from '#core/domain/editing/operations.ts';
import type { Workflow } from '#core/domain/workflow/spec.ts';
import { toast } from '#renderer/shared/controls/toast.tsx';
import type { Role } from '#renderer/shared/diagram/words.ts';
import { editWorkflow, select } from '#renderer/shared/documents/actions.ts';
import { NOTHING } from '#renderer/shared/documents/selection.ts';
import type { Selection } from '#renderer/shared/documents/selection.ts';
import type { Point, Size } from '#renderer/shared/graph/geometry.ts';
import type { GraphHandle } from '#renderer/shared/graph/graph.tsx';
import type { GraphEditing } from '#renderer/shared/graph/model.ts';
import { connectStates, createState, edit } from '../actions.ts';
import { showSidePane } from '../layout.ts';
import { useRenaming } from './canvas-card.tsx';

export function edgeRefOf(id: string): EdgeRef {
  const [, from = '', index] = /^states\.(.*)\.(?:transitions\.(\d+)|on_error)$/s.exec(id) ?? [];
  return { from, index: index === undefined ? 'on_error' : Number(index) };
}

function targetOf({ states }: Workflow, { from, index }: EdgeRef): string | undefined {
  const source = states.get(from);
  return index === 'on_error' ? source?.onError : source?.transitions.find((each) => each.index === index)?.to;
}

/** How far apart the states of a pasted text stand. */
function spreadOf(workflow: Workflow, yaml: string): Size {
  const { edits } = pasteStates(workflow, yaml, { x: 0, y: 0 });
  const furthest = (axis: keyof Point): number =>
    Math.max(...edits.map((each) => Number('value' in each && valueAt(each.value, ['metadata', axis])) || 0));
  return { width: furthest('x'), height: furthest('y') };
}

/** All that can be done on the canvas, whether by pointer, key, menu or palette. */
export interface CanvasOperations extends GraphEditing {
  add: (role: Role, place?: { at?: Point; after?: string }) => void;
  show: (state: string) => void;
  rename: (state: string) => void;
  remove: () => void;
  duplicate: () => void;
  /** The selected states as YAML. */
  copy: () => string;
  paste: (yaml: string, at?: Point) => void;
  tidy: () => Promise<void>;
}

export function useCanvasOperations(
  workflow: Workflow,
  selection: Selection,
  graph: RefObject<GraphHandle | null>,
): CanvasOperations {
  const { slug } = workflow;

  function rename(state: string): void {
    graph.current?.reveal(state);
    useRenaming.setState(state, true);
  }

  const add: CanvasOperations['add'] = (role, { at, after } = {}) => {
    const position = at ?? graph.current?.freeSpot(after ?? selection.states.at(-1)) ?? { x: 0, y: 0 };
    createState(workflow, role, position, after).then((state) => state && rename(state), toast.error);
  };

  const copy = (): string => copyStates(workflow, selection.states, graph.current?.boxes);

  function paste(yaml: string, at?: Point): void {
    try {
      const { edits, slugs } = pasteStates(
        workflow,
        yaml,
        at ?? graph.current?.freeSpot(undefined, spreadOf(workflow, yaml)),
      );
      edit(slug, edits, { select: { states: slugs } });
      if (slugs[0]) graph.current?.reveal(slugs[0]);
    } catch (error) {
      toast.error(error);
    }
  }

  return {
    add,
    rename,
    show(state) {
      select(slug, { states: [state] });
      graph.current?.reveal(state);
      graph.current?.element?.focus();
    },
    move: (positions) => edit(slug, moveStates(positions)),
    connect(from, to) {
      showSidePane('inspector', true);
      connectStates(workflow, from, to);
    },
    connectToNew: (after, at) => add('agent', { at, after }),
    reconnect(id, end, state) {
      const edge = edgeRefOf(id);
      const ends =
        end === 'source' ? { from: state, to: targetOf(workflow, edge) ?? state } : { from: edge.from, to: state };
      edit(slug, (current) => reconnect(current, edge, ends), end === 'source' ? { select: NOTHING } : {});
    },
    remove() {
      const doomed = { states: selection.states, edges: selection.edge ? [selection.edge] : [] };
      // The focused card is about to go, and the keys must keep arriving.
      graph.current?.element?.focus();
      edit(slug, deleteElements(workflow, doomed), { select: NOTHING });
    },
    duplicate: () => paste(copy()),
    copy,
    paste,
    async tidy() {
      const positions = (await graph.current?.tidy()) ?? [];
      // States may have gone while the layout was being worked out.
      await editWorkflow(slug, ({ states }) => moveStates([...positions].filter(([state]) => states.has(state))));
      graph.current?.fit();
    },
  };
}
