import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Edit, Path } from '#core/domain/editing/edits.ts';
import { REGISTERED_HOOK_KINDS } from '#core/domain/workflow/spec.ts';
import type { Hook, HookPhase, State, Workflow } from '#core/domain/workflow/spec.ts';
import { Button } from '#renderer/shared/controls/button.tsx';
import { Row } from '#renderer/shared/controls/layout.tsx';
import { toast } from '#renderer/shared/controls/toast.tsx';
import { createScript } from '#renderer/shared/documents/actions.ts';
import { useBoard } from '#renderer/shared/verification/use-board.ts';
import { addAndShow } from '../actions.ts';
import { MetadataField, NumberField, PickField, TextField } from './fields.tsx';
import { Entry, Group, ListOf, pathOfEntry } from './groups.tsx';
import { ModelField } from './model-field.tsx';
import { ScriptField } from './script-field.tsx';
import { useInspected } from './use-field.ts';

const STARTER_RUBRIC = 'Judge whether the work does all that was asked. Answer ok, correct or veto, with a reason.';

const PHASES: Readonly<Record<HookPhase, { label: string; hint: string }>> = {
  before: { label: 'Before entering', hint: 'Can keep the session out.' },
  after: { label: 'Before leaving', hint: 'Can refuse the move, or send the agent back.' },
};

const canHaveHooks = ({ contract }: Workflow, { kind }: State): boolean => contract < 3 && kind !== 'human';

function ArtifactField({ path }: { path: Path }): ReactNode {
  const artifacts = useBoard().data?.artifacts ?? [];
  return (
    <PickField
      path={path}
      label="Artifact that must be satisfied"
      placeholder="Choose an Artifact…"
      options={artifacts.map(({ id }) => id)}
      allowCustom
    />
  );
}

function HookEntry({ path, hook }: { path: Path; hook: Hook }): ReactNode {
  const retries = (at: Path): ReactNode => (
    <NumberField
      path={[...at, 'max_iterations']}
      label="Corrections allowed"
      placeholder="0"
      applies={hook.phase === 'after'}
    />
  );
  switch (hook.kind) {
    case 'script':
      return (
        <Entry path={path} title="Script" detail={hook.script.replace('hooks/', '')} ordered>
          <ScriptField path={[...path, 'script']} folder="hooks" script={hook.script} />
          {retries(path)}
        </Entry>
      );
    case 'rubric':
      return (
        <Entry path={path} title="Rubric" detail={hook.instructions} ordered>
          <TextField
            path={[...path, 'rubric', 'instructions']}
            label="Criteria"
            hint="A second model judges by these. The agent never sees them."
            rows={4}
            required
          />
          {retries([...path, 'rubric'])}
          <ModelField path={[...path, 'rubric', 'model']} label="Judging model" />
          <MetadataField path={[...path, 'rubric']} />
        </Entry>
      );
    case 'custom':
      return (
        <Entry path={path} title={hook.name === 'verify' ? 'Verify' : hook.name} detail={hook.value} ordered>
          {hook.name === 'verify' ? (
            <ArtifactField path={[...path, 'verify']} />
          ) : (
            <TextField path={[...path, hook.name]} label="Value" required mono />
          )}
          <NumberField path={[...path, 'max_iterations']} label="Corrections allowed" applies={false} />
        </Entry>
      );
  }
}

function HookList({ state, phase }: { state: State; phase: HookPhase }): ReactNode {
  const { workflow } = useInspected();
  const path = ['states', state.slug, phase];
  const kinds = new Set([...workflow.hookKinds, ...(phase === 'after' ? REGISTERED_HOOK_KINDS : [])]);

  async function addScript(): Promise<void> {
    const script = await createScript(workflow.slug, phase, `${phase}-${state.slug}`);
    addAndShow(workflow, path, { script });
  }
  function addCustom(kind: string): void {
    const declare: Edit[] = workflow.hookKinds.includes(kind)
      ? []
      : [{ op: 'insert', path: ['extensions', 'hooks'], value: kind }];
    addAndShow(workflow, path, { [kind]: '' }, kind, declare);
  }
  const adder = (name: string, title: string, add: () => void): ReactNode => (
    <Button key={name} size="sm" icon={Plus} aria-label={`Add ${name.toLowerCase()} hook`} title={title} onClick={add}>
      {name}
    </Button>
  );

  return (
    <ListOf path={path} {...PHASES[phase]}>
      {state[phase].map((hook) => (
        <HookEntry key={hook.field} path={pathOfEntry(path, hook)} hook={hook} />
      ))}
      {canHaveHooks(workflow, state) && (
        <Row gap={1} wrap>
          {adder('Script', 'Code decides.', () => void addScript().catch(toast.error))}
          {adder('Rubric', 'A second model decides, by your criteria.', () =>
            addAndShow(workflow, path, { rubric: { instructions: STARTER_RUBRIC } }, 'rubric.instructions'),
          )}
          {[...kinds].map((kind) =>
            kind === 'verify'
              ? adder('Verify', "An Artifact's tests and reviews decide.", () => addCustom(kind))
              : adder(kind, 'A kind that this workflow declares.', () => addCustom(kind)),
          )}
        </Row>
      )}
    </ListOf>
  );
}

export function HooksGroup({ state }: { state: State }): ReactNode {
  const { workflow } = useInspected();
  return (
    <Group
      title="Checks (hooks)"
      path={['states', state.slug]}
      keys={['before', 'after']}
      detail={state.before.length + state.after.length}
      applies={canHaveHooks(workflow, state)}
    >
      <HookList state={state} phase="before" />
      <HookList state={state} phase="after" />
    </Group>
  );
}
