import { useState } from 'react';
import type { ReactNode } from 'react';
import { setField, slugProblem } from '#core/domain/editing/operations.ts';
import { documentOf } from '#core/domain/workflow/spec.ts';
import type { State, StateKind } from '#core/domain/workflow/spec.ts';
import { deferred } from '#renderer/shared/controls/deferred.tsx';
import { Field } from '#renderer/shared/controls/field.tsx';
import { TextInput } from '#renderer/shared/controls/input.tsx';
import { toast } from '#renderer/shared/controls/toast.tsx';
import { SegmentedControl } from '#renderer/shared/controls/toggle.tsx';
import { ROLES } from '#renderer/shared/diagram/words.ts';
import { createScript, renameWorkflowState } from '#renderer/shared/documents/actions.ts';
import { edit, retitleState } from '../actions.ts';
import { Frame, MetadataField, NumberField, TextField, TimeField } from './fields.tsx';
import { GrantGroups } from './grants.tsx';
import { Group, Problems } from './groups.tsx';
import { HooksGroup } from './hooks.tsx';
import { ListField } from './list-field.tsx';
import { ModelField } from './model-field.tsx';
import { ScriptField } from './script-field.tsx';
import { TransitionsGroup } from './transitions.tsx';
import { TriggersGroup } from './triggers.tsx';
import { useField, useInspected } from './use-field.ts';
import styles from './inspector.module.css';

const DecisionRules = deferred(
  async () => (await import('./decision-rules.tsx')).DecisionRules,
  () => null,
);

const INSTRUCTIONS: Readonly<Record<StateKind, { label: string; placeholder?: string }>> = {
  agent: { label: 'Instructions', placeholder: 'What the agent does in this state.' },
  human: { label: 'Instructions', placeholder: 'What the reviewer should look at and decide.' },
  grader: { label: 'Criteria', placeholder: 'What to judge, and which way each verdict goes.' },
  code: { label: 'Instructions' },
};

function KindField({ state }: { state: State }): ReactNode {
  const { workflow } = useInspected();
  const path = ['states', state.slug, 'type'];
  const scriptPath = ['states', state.slug, 'script'];
  const kinds = new Set<StateKind>([
    'agent',
    'human',
    ...(workflow.contract === 3 ? (['code', 'grader'] as const) : []),
    state.kind,
  ]);
  async function change(kind: StateKind): Promise<void> {
    const script =
      kind === 'code'
        ? (documentOf(workflow, state).script ?? (await createScript(workflow.slug, kind, state.slug)))
        : undefined;
    edit(workflow.slug, [...setField(path, kind === 'agent' ? undefined : kind), ...setField(scriptPath, script)]);
  }
  return (
    <Frame field={useField(path)} path={path} label="Who acts" hint={ROLES[state.kind].about} group>
      <SegmentedControl
        label="Kind of state"
        value={state.kind}
        options={[...kinds].map((value) => ({ value, label: ROLES[value].name }))}
        onChange={(kind) => void change(kind).catch(toast.error)}
      />
    </Frame>
  );
}

function SlugField({ state }: { state: State }): ReactNode {
  const { workflow } = useInspected();
  const [typed, setTyped] = useState(state.slug);
  const problemWith = (slug: string): string | undefined =>
    slug === state.slug ? undefined : slugProblem(slug, workflow.states);
  return (
    <Field label="Id" hint="Changing it updates every edge and test case." error={problemWith(typed)}>
      <TextInput
        mono
        value={state.slug}
        onChange={setTyped}
        onBlur={() => setTyped(state.slug)}
        onCommit={(slug) => !problemWith(slug) && void renameWorkflowState(workflow.slug, state.slug, slug)}
      />
    </Field>
  );
}

export function StateForm({ state }: { state: State }): ReactNode {
  const { workflow } = useInspected();
  const { kind, slug, budget, requires, locks } = state;
  const path = ['states', slug];
  const usesModel = kind === 'agent' || kind === 'grader';
  return (
    <>
      <div className={styles.basics}>
        <TextField
          path={[...path, 'title']}
          label="Name"
          placeholder={slug}
          write={(title) => retitleState(workflow, state, title)}
        />
        <KindField state={state} />
        <TextField path={[...path, 'instructions']} {...INSTRUCTIONS[kind]} rows={3} applies={kind !== 'code'} />
        <ScriptField
          path={[...path, 'script']}
          folder="scripts"
          script={state.kind === 'code' ? state.script : undefined}
          applies={kind === 'code'}
        />
        <ListField
          path={[...path, 'evidence']}
          label="Files to show the reviewer"
          placeholder="Add a path"
          applies={kind === 'human'}
        />
        <ListField
          path={[...path, 'approvers']}
          label="Who should decide"
          placeholder="Add a name or a group"
          applies={kind === 'human'}
        />
        <Problems at={state.field} />
      </div>
      <TransitionsGroup state={state} />
      {kind === 'human' && <DecisionRules state={state} />}
      <TriggersGroup state={state} />
      <HooksGroup state={state} />
      <GrantGroups level={state} />
      <Group
        title="Variables"
        path={path}
        keys={['requires', 'locks']}
        detail={[...requires, ...locks].join(', ')}
        applies={kind !== 'human'}
      >
        <ListField path={[...path, 'requires']} label="Must be set before leaving" placeholder="Add a variable" />
        <ListField path={[...path, 'locks']} label="Only this state may set" placeholder="Add a variable" />
      </Group>
      <Group
        title="Model and limits"
        path={path}
        keys={['model', 'budget']}
        detail={state.model ?? (budget.maxTurns && `${budget.maxTurns} calls`)}
        applies={usesModel}
      >
        <ModelField path={[...path, 'model']} label="Model" inherited={workflow.settings.model} />
        <NumberField path={[...path, 'budget', 'maxTurns']} label="Model calls in one visit" placeholder="50" />
        <TimeField path={[...path, 'budget', 'timeoutMs']} label="Time for a call" placeholder="No limit" />
        <NumberField
          path={[...path, 'budget', 'maxParks']}
          label="Times it may wait"
          placeholder="No limit"
          applies={kind === 'agent'}
        />
      </Group>
      <Group title="Id and caption" path={path} keys={['summary', 'metadata']} detail={slug} startsOpen={false}>
        <SlugField key={slug} state={state} />
        <TextField
          path={[...path, 'summary']}
          label="Caption"
          hint="Shown on the card. The agent never sees it."
          rows={1}
        />
        <MetadataField path={path} />
      </Group>
    </>
  );
}
