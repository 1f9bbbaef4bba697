import { createContext, use, useEffect, useRef } from 'react';
import type { ReactNode } from 'react';
import { create } from 'zustand';
import { useShallow } from 'zustand/shallow';
import { useOverlays, useStateBreakpoints } from '#renderer/shared/diagram/overlay.ts';
import { progressOf, StateCard } from '#renderer/shared/diagram/state-card.tsx';
import type { StateSummary } from '#renderer/shared/diagram/workflow-graph.ts';
import { endUndoStep } from '#renderer/shared/documents/actions.ts';
import { currentStores } from '#renderer/shared/documents/current.ts';
import type { GraphNode } from '#renderer/shared/graph/model.ts';
import { renameInPlace, useNewcomer } from '../actions.ts';
import { useLayer } from '../insight/layer.ts';
import styles from './canvas.module.css';

export const CanvasSlug = createContext('');

/** The state whose name is being typed on its card. */
export const useRenaming = create<string | undefined>(() => undefined);

function TitleEditor({ slug, node }: { slug: string; node: GraphNode }): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    input.current?.focus({ preventScroll: true });
    input.current?.select();
  }, []);

  function finish(name: string): void {
    useRenaming.setState(undefined, true);
    const { workflow } = currentStores().workflows.get(slug);
    const state = workflow?.states.get(node.id);
    if (!workflow || !state || name === '' || name === node.label) return;
    renameInPlace(workflow, state, name);
    endUndoStep();
  }

  return (
    <input
      ref={input}
      className={`${styles.rename} nodrag nopan`}
      aria-label="State name"
      defaultValue={node.label}
      onBlur={({ target }) => finish(target.value.trim())}
      onKeyDown={({ key, currentTarget, nativeEvent, ctrlKey, metaKey }) => {
        if (key === 'Escape') currentTarget.value = '';
        const leaves = key === 'Enter' || key === 'Escape' || (key === 's' && (ctrlKey || metaKey));
        if (leaves && !nativeEvent.isComposing) currentTarget.closest<HTMLElement>('.graph')?.focus();
      }}
    />
  );
}

/** A card that follows its own part of the session, so that a step redraws two cards and not the graph. */
export function CanvasCard({ node }: { node: GraphNode<StateSummary> }): ReactNode {
  const slug = use(CanvasSlug);
  const layer = useLayer((shown) => (shown?.workflow === slug ? shown : undefined));
  const progress = useOverlays(useShallow((overlays) => progressOf(layer ?? overlays[slug], node.id)));
  const figure = layer?.figures.get(node.id);
  const breakpoint = useStateBreakpoints((all) => all[slug]?.includes(node.id));
  const renaming = useRenaming((state) => state === node.id);
  const newcomer = useNewcomer(slug, node.id);
  const unfinished = newcomer?.role === 'agent' && !newcomer.saved && node.data.role === 'end';
  return (
    <StateCard
      node={unfinished ? { ...node, data: { ...node.data, role: 'agent' } } : node}
      {...progress}
      breakpoint={breakpoint}
      figure={figure === undefined ? undefined : { text: figure, open: () => layer?.open(node.id) }}
      titleEditor={renaming ? <TitleEditor slug={slug} node={node} /> : undefined}
    />
  );
}
