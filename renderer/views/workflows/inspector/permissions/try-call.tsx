import { useState } from 'react';
import type { ReactNode } from 'react';
import { isObject } from '#core/domain/basics/json.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { addGrant } from '#core/domain/editing/operations.ts';
import { judgeCall, withConnection } from '#core/domain/kernel/calls.ts';
import type { Verdict } from '#core/domain/kernel/calls.ts';
import { judgeMove } from '#core/domain/kernel/moves.ts';
import { stateOf } from '#core/domain/kernel/policy.ts';
import type { Policy, CallerInState } from '#core/domain/kernel/policy.ts';
import { denialsOfTool, reachOfTool } from '#core/domain/kernel/surface.ts';
import { canonicalArgument, HTTP_TOOL, pathArgumentsOf } from '#core/domain/resources/tool-names.ts';
import { substituteArguments } from '#core/domain/workflow/references.ts';
import { Button } from '#renderer/shared/controls/button.tsx';
import { Combobox } from '#renderer/shared/controls/combobox.tsx';
import { Field } from '#renderer/shared/controls/field.tsx';
import { TextArea, TextInput } from '#renderer/shared/controls/input.tsx';
import { Disclosure } from '#renderer/shared/controls/layout.tsx';
import { Banner } from '#renderer/shared/controls/states.tsx';
import { edit } from '../../actions.ts';
import type { Choice } from '../choices.ts';
import { jsonOrText } from '../values.ts';
import { Reason } from './reason.tsx';

const USUAL_ARGUMENTS = new Map([
  ['archmax_advance', ['to']],
  [HTTP_TOOL, ['url', 'method']],
]);

/** The arguments that a verdict on this tool can depend on. */
function decisiveArguments(policy: Policy, at: CallerInState, tool: string): string[] {
  const entries = [
    ...(reachOfTool(policy, at, tool).entries ?? []),
    ...denialsOfTool(policy, at, tool).map(({ entry }) => entry),
  ];
  const guarded = entries.flatMap(({ args }) => args.map(({ name }) => canonicalArgument(tool, name)));
  const paths = Object.keys(pathArgumentsOf(policy.catalog, tool)).filter((name) => !name.endsWith('*'));
  return [
    ...new Set([...(USUAL_ARGUMENTS.get(tool) ?? []), ...paths, ...guarded.filter((name) => !name.includes('.'))]),
  ];
}

function objectOf(text: string): JsonObject | undefined {
  const value = jsonOrText(text.trim() || '{}');
  return isObject(value) ? value : undefined;
}

function judge(policy: Policy, at: CallerInState, tool: string, args: JsonObject, variables: JsonObject): Verdict {
  const verdict = judgeCall(policy, { ...at, tool, args: withConnection(policy, at, tool, args), variables });
  if (verdict.kind === 'deny' || tool !== 'archmax_advance') return verdict;
  const move = judgeMove(policy, { state: at.state, to: typeof args.to === 'string' ? args.to : '', variables });
  if (move.kind === 'deny') return move;
  const hooks = stateOf(policy, at.state).after.length + stateOf(policy, move.transition.to).before.length;
  return { ...verdict, reason: `an edge leads there${hooks > 0 ? ', though a hook may still refuse the move' : ''}` };
}

function VerdictView({ verdict, workflow }: { verdict: Verdict; workflow: string }): ReactNode {
  const grant = verdict.kind === 'deny' && verdict.grant;
  return (
    <Banner
      tone={verdict.kind === 'allow' ? 'success' : 'danger'}
      title={verdict.kind === 'allow' ? 'Allowed' : 'Refused'}
    >
      <code>{verdict.rule}</code>
      <Reason {...verdict} />
      {grant && (
        <Button size="sm" onClick={() => edit(workflow, (current) => addGrant(current, grant))}>
          Grant this
        </Button>
      )}
    </Banner>
  );
}

/** Puts a call to the kernel as it is typed. Nothing is run. */
export function TryCall({
  policy,
  at,
  tools,
}: {
  policy: Policy;
  at: CallerInState;
  tools: readonly Choice[];
}): ReactNode {
  const [tool, setTool] = useState<string>();
  const [typed, setTyped] = useState<Readonly<Record<string, string>>>({});
  const [json, setJson] = useState({ args: '', variables: '' });
  const picker = (
    <Combobox
      aria-label="Tool to try"
      placeholder="Pick a tool. Nothing is run."
      allowCustom
      value={tool}
      options={tools}
      onChange={setTool}
    />
  );
  if (tool === undefined) return <>{picker}</>;

  const names = decisiveArguments(policy, at, tool);
  const [more, variables] = [objectOf(json.args), objectOf(json.variables)];
  const given = Object.fromEntries(Object.entries(typed).filter(([name, text]) => names.includes(name) && text !== ''));
  const args = more && variables && substituteArguments({ ...given, ...more }, variables);
  const jsonField = (key: keyof typeof json, label: string, example: string, valid: unknown): ReactNode => (
    <Field label={label} error={!valid && `Write a JSON object, such as ${example}.`}>
      <TextArea
        mono
        rows={1}
        placeholder={example}
        value={json[key]}
        onChange={(text) => setJson({ ...json, [key]: text })}
      />
    </Field>
  );
  return (
    <>
      {picker}
      {names.map((name) => (
        <Field key={name} label={name}>
          <TextInput
            mono
            value={Object.hasOwn(typed, name) ? typed[name]! : ''}
            onChange={(text) => setTyped({ ...typed, [name]: text })}
          />
        </Field>
      ))}
      <Disclosure title="More arguments, and variables">
        {jsonField('args', 'More arguments', '{"limit": 5}', more)}
        {jsonField('variables', 'Variables of the session', '{"id": "a1"}', variables)}
      </Disclosure>
      {args?.ok === false && <Banner tone="danger">{args.reason}</Banner>}
      {args?.ok && variables && (
        <VerdictView verdict={judge(policy, at, tool, args.value, variables)} workflow={policy.workflow.slug} />
      )}
    </>
  );
}
