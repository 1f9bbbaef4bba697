import { ArrowRight, CopyPlus, Layers, Trash2, Workflow as WorkflowIcon, X } from 'lucide-react';
import { useEffect, useMemo, useRef, useState } from 'react';
import type { KeyboardEvent, ReactNode } from 'react';
import { duplicateStates } from '#core/domain/editing/clipboard.ts';
import { deleteElements } from '#core/domain/editing/operations.ts';
import type { EdgeRef } from '#core/domain/editing/operations.ts';
import type { State, Workflow } from '#core/domain/workflow/spec.ts';
import { Button, IconButton } from '#renderer/shared/controls/button.tsx';
import { ScrollArea, ViewHeader } from '#renderer/shared/controls/layout.tsx';
import { EmptyState } from '#renderer/shared/controls/states.tsx';
import { Tabs } from '#renderer/shared/controls/tabs.tsx';
import { ROLES } from '#renderer/shared/diagram/words.ts';
import { isWithin } from '#renderer/shared/diagram/workflow-graph.ts';
import { select } from '#renderer/shared/documents/actions.ts';
import { useWorkflowDocument } from '#renderer/shared/documents/hooks.ts';
import { NOTHING } from '#renderer/shared/documents/selection.ts';
import type { Selection } from '#renderer/shared/documents/selection.ts';
import { runCommand } from '#renderer/shared/navigation/commands.ts';
import { edit, useNewcomer } from '../actions.ts';
import { useOwnProblems } from '../use-problems.ts';
import { Problems } from './groups.tsx';
import { Permissions } from './permissions/permissions.tsx';
import { StateForm } from './state-form.tsx';
import { ErrorRouteField, TransitionFields } from './transitions.tsx';
import { InspectedContext, useInspected } from './use-field.ts';
import { WorkflowForm } from './workflow-form.tsx';
import styles from './inspector.module.css';

/** Scrolls to the field that the selection points at and, unless the user is typing in the text, puts the cursor there. */
function showField(form: HTMLElement, { field, origin }: Selection): void {
  if (!field) return;
  const holders = [...form.querySelectorAll<HTMLElement>('[data-field]')].filter((each) =>
    isWithin(field, each.dataset.field!),
  );
  const holder = holders.at(-1);
  holder?.scrollIntoView({ block: 'nearest' });
  if (origin === 'text' || holder?.querySelector('[data-field]') || document.activeElement?.closest('.monaco-editor'))
    return;
  const input = holder?.querySelector<HTMLInputElement>('input, textarea');
  input?.focus();
  input?.select();
}

function Form({ children }: { children: ReactNode }): ReactNode {
  const { workflow, selection } = useInspected();
  const broken = useWorkflowDocument(workflow.slug, (document) => document.broken);
  const form = useRef<HTMLFieldSetElement>(null);
  useEffect(() => {
    // A frame later, the groups around the field have unfolded.
    const frame = requestAnimationFrame(() => form.current && showField(form.current, selection));
    return () => cancelAnimationFrame(frame);
  }, [selection]);
  return (
    <ScrollArea>
      <fieldset ref={form} className={styles.form} disabled={broken}>
        {children}
      </fieldset>
    </ScrollArea>
  );
}

function SelectionButtons({ noun }: { noun: string }): ReactNode {
  const { workflow, selection } = useInspected();
  const doomed = { states: selection.states, edges: selection.edge ? [selection.edge] : [] };
  return (
    <>
      <IconButton
        icon={Trash2}
        label={`Delete ${noun}`}
        onClick={() => edit(workflow.slug, deleteElements(workflow, doomed), { select: NOTHING })}
      />
      <IconButton icon={X} label="Back to the workflow's settings" onClick={() => select(workflow.slug, NOTHING)} />
    </>
  );
}

function StateInspector({ state }: { state: State }): ReactNode {
  const { workflow, selection } = useInspected();
  const [chosen, setChosen] = useState({ tab: 'settings', at: selection });
  // Pointing at a field brings its form to the front.
  const tab = selection.field && selection.origin !== 'text' && chosen.at !== selection ? 'settings' : chosen.tab;
  const key = useNewcomer(workflow.slug, state.slug)?.key ?? state.slug;
  return (
    <>
      <ViewHeader icon={ROLES[state.kind].icon} title={state.title ?? state.slug}>
        <SelectionButtons noun="this state" />
      </ViewHeader>
      <Tabs
        label="State"
        value={tab}
        onChange={(next) => setChosen({ tab: next, at: selection })}
        tabs={[
          { value: 'settings', label: 'Settings' },
          { value: 'permissions', label: 'What can this state do?' },
        ]}
      >
        {tab === 'settings' ? (
          <Form key={key}>
            <StateForm state={state} />
          </Form>
        ) : (
          <Permissions state={state} />
        )}
      </Tabs>
    </>
  );
}

function EdgeInspector({ from, edge }: { from: State; edge: EdgeRef }): ReactNode {
  const transition = from.transitions.find(({ index }) => index === edge.index);
  return (
    <>
      <ViewHeader
        icon={ArrowRight}
        title={edge.index === 'on_error' ? 'Error route' : 'Transition'}
        detail={`from ${from.title ?? from.slug}`}
      >
        <SelectionButtons noun="this transition" />
      </ViewHeader>
      <Form key={`${from.slug} ${edge.index}`}>
        <div className={styles.basics}>
          <Problems at={`${from.field}.transitions.${edge.index}`} />
          {transition && <TransitionFields from={from} transition={transition} />}
          {edge.index === 'on_error' && <ErrorRouteField from={from} />}
        </div>
      </Form>
    </>
  );
}

function Subject(): ReactNode {
  const { workflow, selection } = useInspected();
  const { edge, states } = selection;
  const state = workflow.states.get(edge?.from ?? states[0] ?? '');
  if (edge && state) return <EdgeInspector from={state} edge={edge} />;
  if (states.length > 1) {
    const duplicate = (
      <Button
        icon={CopyPlus}
        onClick={() => {
          const { edits, slugs } = duplicateStates(workflow, states);
          edit(workflow.slug, edits, { select: { states: slugs } });
        }}
      >
        Duplicate
      </Button>
    );
    return (
      <>
        <ViewHeader icon={Layers} title={`${states.length} states`}>
          <SelectionButtons noun="these states" />
        </ViewHeader>
        <EmptyState title="Several states are selected" action={duplicate}>
          Drag one to move them all, or copy them into another workflow.
        </EmptyState>
      </>
    );
  }
  if (state) return <StateInspector state={state} />;
  return (
    <>
      <ViewHeader icon={WorkflowIcon} title="Workflow settings" />
      <Form>
        <WorkflowForm />
      </Form>
    </>
  );
}

/** Escape in a picker or a code editor closes what is open there. */
function leaveOnEscape({ key, target, currentTarget, defaultPrevented }: KeyboardEvent): void {
  const isOwn = target instanceof Element && currentTarget.contains(target) && !target.closest('.monaco-editor');
  if (key === 'Escape' && isOwn && !defaultPrevented) runCommand('canvas.focus');
}

/** The form for whatever is selected: a state, an edge or, with nothing, the workflow. */
export function Inspector({ workflow }: { workflow: Workflow }): ReactNode {
  const selection = useWorkflowDocument(workflow.slug, (document) => document.selection);
  const diagnostics = useOwnProblems(workflow.slug);
  const inspected = useMemo(() => ({ workflow, selection, diagnostics }), [workflow, selection, diagnostics]);
  return (
    <InspectedContext value={inspected}>
      <section className={styles.inspector} aria-label="Inspector" onKeyDown={leaveOnEscape}>
        <Subject />
      </section>
    </InspectedContext>
  );
}
