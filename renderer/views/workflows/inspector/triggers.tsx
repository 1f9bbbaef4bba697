import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Json } from '#core/domain/basics/json.ts';
import type { Path } from '#core/domain/editing/edits.ts';
import { setField } from '#core/domain/editing/operations.ts';
import { SIGNATURE_RULES } from '#core/domain/workflow/schema.ts';
import type { SignatureRule } from '#core/domain/workflow/schema.ts';
import type { SignatureEntry, State, Trigger, ValueType } from '#core/domain/workflow/spec.ts';
import { Button } from '#renderer/shared/controls/button.tsx';
import { Combobox } from '#renderer/shared/controls/combobox.tsx';
import { Field } from '#renderer/shared/controls/field.tsx';
import { TextInput } from '#renderer/shared/controls/input.tsx';
import { addAndShow, edit } from '../actions.ts';
import { ChoiceField, NumberField, TextField } from './fields.tsx';
import { Entry, Group, ListOf, pathOfEntry } from './groups.tsx';
import { ListField } from './list-field.tsx';
import { useInspected } from './use-field.ts';

const TYPE_NAMES: Readonly<Record<ValueType, string>> = {
  string: 'Text',
  integer: 'Whole number',
  number: 'Number',
  boolean: 'Yes or no',
  date: 'Date',
  'date-time': 'Date and time',
  file: 'File',
  array: 'List',
  object: 'Object',
};
const TYPE_CHOICES = {
  Anything: undefined,
  ...Object.fromEntries(Object.entries(TYPE_NAMES).map(([type, name]) => [name, type])),
};
const ORDERED: readonly ValueType[] = ['integer', 'number', 'date', 'date-time'];

type RuleField = (props: { path: Path; applies: boolean }) => ReactNode;

const RULES: Readonly<Record<SignatureRule, [types: readonly ValueType[], RuleField]>> = {
  format: [
    ['string'],
    (props) => (
      <ChoiceField
        {...props}
        label="Must be"
        choices={{
          'Any text': undefined,
          'An email address': 'email',
          'A web address': 'url',
          'A phone number': 'phone',
        }}
      />
    ),
  ],
  pattern: [['string'], (props) => <TextField {...props} label="Must match" placeholder="A regular expression" mono />],
  enum: [['string'], (props) => <ListField {...props} label="One of" placeholder="Add a value" />],
  minLength: [['string'], (props) => <NumberField {...props} label="Fewest characters" />],
  maxLength: [['string'], (props) => <NumberField {...props} label="Most characters" />],
  content: [
    ['string'],
    (props) => (
      <ChoiceField
        {...props}
        label="Written as"
        choices={{ 'Not set': undefined, 'Plain text': 'text', Markdown: 'markdown', HTML: 'html' }}
      />
    ),
  ],
  minimum: [ORDERED, (props) => <NumberField {...props} label="At least" inputMode="text" />],
  maximum: [ORDERED, (props) => <NumberField {...props} label="At most" inputMode="text" />],
  minItems: [['array'], (props) => <NumberField {...props} label="Fewest items" />],
  maxItems: [['array'], (props) => <NumberField {...props} label="Most items" />],
  accept: [['file'], (props) => <ListField {...props} label="File types" placeholder="Add one like .csv" />],
  maxSize: [['file'], (props) => <NumberField {...props} label="Largest file" placeholder="2MB" inputMode="text" />],
};

function VariableEntry({ path, entry }: { path: Path; entry: SignatureEntry }): ReactNode {
  const { contract } = useInspected().workflow;
  return (
    <Entry path={path} title={entry.name} detail={entry.type && TYPE_NAMES[entry.type]} ordered>
      <TextField path={[...path, 'name']} label="Variable" required mono />
      <ChoiceField path={[...path, 'type']} label="Type" choices={TYPE_CHOICES} />
      <TextField path={[...path, 'description']} label="What it holds" rows={1} />
      {SIGNATURE_RULES.map((rule) => {
        const [types, Rule] = RULES[rule];
        return (
          <Rule
            key={rule}
            path={[...path, rule]}
            applies={contract === 3 && types.some((type) => type === entry.type)}
          />
        );
      })}
    </Entry>
  );
}

function Signature({ trigger, list }: { trigger: Trigger; list: 'requires' | 'returns' }): ReactNode {
  const { workflow } = useInspected();
  const path = ['states', trigger.entry, 'triggers', trigger.id, list];
  const noun = list === 'requires' ? 'input' : 'result';
  function add(): void {
    let name = noun;
    for (let count = 2; trigger[list].some((entry) => entry.name === name); count++) name = `${noun}_${count}`;
    addAndShow(workflow, path, { name, type: 'string' }, 'name');
  }
  return (
    <ListOf path={path} label={list === 'requires' ? 'Inputs it needs' : 'Results it promises'}>
      {trigger[list].map((entry) => (
        <VariableEntry key={entry.field} path={pathOfEntry(path, entry)} entry={entry} />
      ))}
      <Button size="sm" icon={Plus} onClick={add}>
        {list === 'requires' ? 'Add an input' : 'Add a result'}
      </Button>
    </ListOf>
  );
}

function TriggerEntry({ state, id }: { state: State; id: string }): ReactNode {
  const { workflow } = useInspected();
  const path = ['states', state.slug, 'triggers', id];
  const trigger = workflow.triggers.get(id);
  return (
    <Entry path={path} title={id} detail={trigger?.requires.map(({ name }) => name).join(', ')}>
      <Field label="Trigger id">
        <TextInput
          mono
          value={id}
          onCommit={(to) => to.trim() && edit(workflow.slug, [{ op: 'rename', path, to: to.trim() }])}
        />
      </Field>
      <TextField
        path={[...path, 'description']}
        label="What starting here does"
        hint="For callers and the run form."
        rows={1}
      />
      {trigger?.entry === state.slug && <Signature trigger={trigger} list="requires" />}
      {trigger?.entry === state.slug && <Signature trigger={trigger} list="returns" />}
      <TextField
        path={[...path, 'session']}
        label="Session id comes from"
        hint="Events with the same id join one session."
        placeholder="ticket.id"
        mono
      />
      <TextField
        path={[...path, 'message']}
        label="Message comes from"
        hint="Write false when events carry no message."
        placeholder="ticket.body"
        mono
        read={(text) => (text === 'false' ? false : text)}
      />
      <TextField path={[...path, 'connection']} label="Connection" hint="Kept for other hosts; not enforced." mono />
    </Entry>
  );
}

export function TriggersGroup({ state }: { state: State }): ReactNode {
  const { workflow } = useInspected();
  const path = ['states', state.slug];
  const manual = workflow.triggers.get('manual');
  const description = manual
    ? `Moves it here from ${manual.entry}`
    : 'The Run button, the command line and other workflows';

  function add(id: string): void {
    const taken = workflow.triggers.get(id);
    const old = taken && ['states', taken.entry, 'triggers', id];
    const value = (taken && workflow.document.states[taken.entry]?.triggers?.[id]) ?? null;
    const field = [...path, 'triggers', id];
    edit(workflow.slug, [...(old ? setField(old, undefined) : []), { op: 'set', path: field, value: value as Json }], {
      select: { states: [state.slug], field: field.join('.') },
    });
  }

  return (
    <Group
      title="Starts here"
      path={path}
      keys={['triggers']}
      detail={state.triggers.join(', ')}
      startsOpen={workflow.triggers.size === 0}
    >
      <ListOf
        path={[...path, 'triggers']}
        hint={state.triggers.length === 0 ? 'A trigger starts a session in this state.' : undefined}
      >
        {state.triggers.map((id) => (
          <TriggerEntry key={id} state={state} id={id} />
        ))}
        <Combobox
          aria-label="Add a trigger"
          placeholder="Add a trigger…"
          allowCustom
          options={state.triggers.includes('manual') ? [] : [{ value: 'manual', description }]}
          onChange={(id) => !state.triggers.includes(id) && add(id)}
        />
      </ListOf>
    </Group>
  );
}
