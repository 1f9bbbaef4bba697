import { type ReactNode, useState } from 'react';
import type { DecisionRule } from '#core/domain/access/decision-rule.ts';
import { messageOf } from '#core/domain/basics/errors.ts';
import { rulesIn, withRule } from '#core/domain/editing/decision-rules.ts';
import type { State } from '#core/domain/workflow/spec.ts';
import { Field } from '#renderer/shared/controls/field.tsx';
import { NumberInput, TextInput } from '#renderer/shared/controls/input.tsx';
import { Disclosure } from '#renderer/shared/controls/layout.tsx';
import { Select } from '#renderer/shared/controls/select.tsx';
import { Banner } from '#renderer/shared/controls/states.tsx';
import { Checkbox } from '#renderer/shared/controls/toggle.tsx';
import { useStores } from '#renderer/shared/documents/current.ts';
import { useDocument } from '#renderer/shared/documents/hooks.ts';
import { RULES_FILE } from '#renderer/shared/documents/workflows.ts';
import { useInspected } from './use-field.ts';
import styles from './inspector.module.css';

/** A human state's `[decisions."workflow.state"]`. Its edits are saved and undone with those of the workflow. */
export function DecisionRules({ state }: { state: State }): ReactNode {
  const name = `${useInspected().workflow.slug}.${state.slug}`;
  const file = useDocument(RULES_FILE);
  if (!file) return null;
  let rule: DecisionRule | undefined;
  let problem = file.error;
  try {
    rule = rulesIn(file.text)[name];
  } catch (error) {
    problem = messageOf(error);
  }
  return (
    <Disclosure key={name} flush title="Decision rules" defaultOpen={Boolean(rule)}>
      {problem ? (
        <Banner tone="danger">{problem}</Banner>
      ) : (
        <Form {...{ name, state }} rule={rule ?? {}} text={file.text} />
      )}
    </Disclosure>
  );
}

const listIn = (text: string): string[] | undefined => text.match(/[^,\s](?:[^,]*[^,\s])?/g) ?? undefined;

function Form({
  name,
  state,
  rule,
  text,
}: {
  name: string;
  state: State;
  rule: DecisionRule;
  text: string;
}): ReactNode {
  const { documents } = useStores();
  const [refusals, setRefusals] = useState<Record<string, string | undefined>>({});
  const { escalate, expire } = rule;
  function set<Key extends keyof DecisionRule>(key: Key, value: DecisionRule[Key]): void {
    try {
      documents.change(new Map([[RULES_FILE, withRule(text, name, { [key]: value })]]));
      setRefusals({});
    } catch (error) {
      setRefusals({ [key]: `Not saved. ${messageOf(error)}` });
    }
  }
  const exits = state.transitions.filter(({ type }) => type !== 'approve');
  return (
    <>
      <p className={styles.hint}>These bind everyone who signs in. They are kept in {RULES_FILE}.</p>
      <Field label="People who must approve" hint="One rejection ends it." error={refusals.approvals}>
        <NumberInput
          placeholder="1"
          min={1}
          step={1}
          value={rule.approvals}
          onCommit={(count) => set('approvals', count)}
        />
      </Field>
      <Checkbox
        label="Not whoever started the session"
        checked={rule.not_starter ?? false}
        onChange={(on) => set('not_starter', on || undefined)}
      />
      <Field
        label="They may correct"
        hint="Variables and session files, with commas between."
        error={refusals.editable}
      >
        <TextInput
          placeholder="Nothing"
          value={rule.editable?.join(', ') ?? ''}
          onCommit={(typed) => set('editable', listIn(typed))}
        />
      </Field>
      <Field label="Remind them every" hint="Such as 30m, 4h, 1d or 2w." error={refusals.remind_after}>
        <TextInput
          placeholder="Never"
          value={rule.remind_after ?? ''}
          onCommit={(typed) => set('remind_after', typed.trim() || undefined)}
        />
      </Field>
      <Field label="Escalate to" hint={escalate && 'They may then decide too.'}>
        <TextInput
          placeholder="Nobody"
          value={escalate?.to.join(', ') ?? ''}
          onCommit={(typed) =>
            set('escalate', listIn(typed) && { after: escalate?.after ?? '3d', to: listIn(typed) ?? [] })
          }
        />
      </Field>
      {escalate && (
        <Field label="Escalate after" error={refusals.escalate}>
          <TextInput
            value={escalate.after}
            onCommit={(after) => set('escalate', { ...escalate, after: after.trim() })}
          />
        </Field>
      )}
      <Field label="With no decision" hint="An expiry never approves.">
        <Select
          value={expire?.to ?? ''}
          options={[
            { value: '', label: 'Keep waiting' },
            ...new Map(exits.map(({ to }) => [to, { value: to, label: `Go to ${to}` }])).values(),
          ]}
          onChange={(to) => set('expire', to ? { after: expire?.after ?? '7d', to } : undefined)}
        />
      </Field>
      {expire && (
        <Field label="Expire after" error={refusals.expire}>
          <TextInput value={expire.after} onCommit={(after) => set('expire', { ...expire, after: after.trim() })} />
        </Field>
      )}
    </>
  );
}
