import type { ReactNode } from 'react';
import type { Path } from '#core/domain/editing/edits.ts';
import type { State, Transition } from '#core/domain/workflow/spec.ts';
import { Combobox } from '#renderer/shared/controls/combobox.tsx';
import { DECISIONS } from '#renderer/shared/diagram/words.ts';
import { connectStates } from '../actions.ts';
import { stateOptions } from './choices.ts';
import { ChoiceField, PickField, TextField } from './fields.tsx';
import { Entry, Group, ListOf } from './groups.tsx';
import { useInspected } from './use-field.ts';

const DECISION_CHOICES = {
  'Not set': undefined,
  ...Object.fromEntries(Object.entries(DECISIONS).map(([type, { name }]) => [name, type])),
};

export function TransitionFields({ from, transition }: { from: State; transition: Transition }): ReactNode {
  const { workflow } = useInspected();
  const path: Path = ['states', from.slug, 'transitions', transition.index];
  const decides = from.kind === 'human';
  return (
    <>
      <TextField
        path={[...path, 'description']}
        label={decides ? 'Button text' : 'Take it when'}
        hint={
          decides
            ? 'What the reviewer clicks in the inbox.'
            : 'All that the agent knows of this way. Say when, not where.'
        }
        placeholder={decides ? 'Approve and send' : 'The amount is over the limit.'}
        rows={2}
      />
      <PickField path={[...path, 'to']} label="Leads to" options={stateOptions(workflow)} />
      <ChoiceField path={[...path, 'type']} label="Kind of decision" choices={DECISION_CHOICES} />
    </>
  );
}

export function ErrorRouteField({ from }: { from: State }): ReactNode {
  return (
    <PickField
      path={['states', from.slug, 'on_error']}
      label="If it fails, go to"
      hint="When a hook breaks or a limit is passed."
      none="Nowhere: the session is rejected"
      options={stateOptions(useInspected().workflow)}
    />
  );
}

export function TransitionsGroup({ state }: { state: State }): ReactNode {
  const { workflow } = useInspected();
  const path = ['states', state.slug];
  const label = state.kind === 'human' ? 'Add a choice' : 'Add a next step';
  return (
    <Group
      title={state.kind === 'human' ? 'Choices' : 'Next steps'}
      path={path}
      keys={['transitions', 'on_error']}
      detail={state.transitions.length}
      startsOpen
    >
      <ListOf
        path={[...path, 'transitions']}
        hint={
          state.transitions.length === 0 && state.kind !== 'human' ? 'With none, the session ends here.' : undefined
        }
      >
        {state.transitions.map((transition) => (
          <Entry
            key={transition.index}
            path={[...path, 'transitions', transition.index]}
            title={workflow.states.get(transition.to)?.title ?? transition.to}
            detail={transition.description}
            ordered
          >
            <TransitionFields from={state} transition={transition} />
          </Entry>
        ))}
        <Combobox
          aria-label={label}
          placeholder={`${label}…`}
          options={stateOptions(workflow)}
          onChange={(to) => connectStates(workflow, state.slug, to)}
        />
      </ListOf>
      <ErrorRouteField from={state} />
    </Group>
  );
}
