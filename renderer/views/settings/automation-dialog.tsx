import { type ReactNode, useState } from 'react';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { signatureJsonSchema } from '#core/domain/workflow/signature.ts';
import type { Trigger } from '#core/domain/workflow/spec.ts';
import type { BindingKind } from '#core/features/automation/bindings.ts';
import type { BindingView } from '#core/features/automation/status.ts';
import { useMutation, useQuery } from '#renderer/shared/api/hooks.ts';
import { Dialog } from '#renderer/shared/controls/dialog.tsx';
import { Field } from '#renderer/shared/controls/field.tsx';
import { TextArea, TextInput } from '#renderer/shared/controls/input.tsx';
import { schemaIssues } from '#renderer/shared/controls/schema-form/schema.ts';
import { Select } from '#renderer/shared/controls/select.tsx';
import { KIND_FIELDS, type Values } from './automation-fields.tsx';
import { KINDS } from './automation-kinds.ts';
import { TrialBanner } from './trial-banner.tsx';

const BLANK: Record<BindingKind, Values> = { schedule: { cron: '0 9 * * 1-5' }, watch: {}, webhook: {} };

interface BindingDialogProps {
  kind: BindingKind;
  /** The binding to edit. Without one, the dialog adds. */
  saved?: BindingView;
  onNeedsToken: (name: string) => void;
  onClose: () => void;
}

export function BindingDialog({ kind, saved, onNeedsToken, onClose }: BindingDialogProps): ReactNode {
  const { data: workflows = [] } = useQuery('workflows.list', {}, { topics: ['files'] });
  const [name, setName] = useState(saved?.name ?? '');
  const [typed, setTyped] = useState<Values>(saved?.values ?? BLANK[kind]);
  const [checked, setChecked] = useState(false);
  const save = useMutation('automation.save', {
    onError: () => {},
    onSuccess(_, { name, values }) {
      const hadOwnToken = saved?.kind === 'webhook' && !saved.values.token_env && !saved.values.signature;
      if (kind === 'webhook' && !values.token_env && !values.signature && !hadOwnToken) onNeedsToken(name);
      onClose();
    },
  });

  const workflow = typed.workflow ?? workflows[0]?.slug;
  const triggers = workflows.find(({ slug }) => slug === workflow)?.triggers ?? [];
  const trigger = triggers.find(({ id }) => id === (typed.trigger ?? triggers[0]?.id));
  const values: Values = { workflow, trigger: trigger?.id, ...suggestions(kind, trigger), ...typed };
  const { variables = {} } = values;
  const signature = signatureJsonSchema(trigger?.requires ?? []);
  const variableIssues = kind === 'schedule' ? schemaIssues(signature, variables) : {};
  const savedSecret = saved?.kind === 'webhook' ? saved.values.secret_env : undefined;
  const problems = {
    name: !name.trim() && 'Give it a name.',
    workflow: !workflow && 'This folder has no workflow to start.',
    path: kind === 'watch' && !values.path && 'Name the folder.',
    // A secret that is pasted here would be saved in signalbox.toml.
    secret:
      Boolean(
        values.signature &&
        (!values.secret_env || (typed.secret_env !== savedSecret && !/^[A-Z_][A-Z\d_]*$/.test(values.secret_env))),
      ) && 'Give the name of a variable, in capitals, such as WEBHOOK_SECRET.',
  };
  const errors = checked ? problems : undefined;
  const KindFields = KIND_FIELDS[kind];

  function change(changes: Values): void {
    setTyped({ ...typed, ...changes });
    save.reset();
  }

  /** What was filled in for one trigger's inputs means nothing to another's. */
  function retarget(slug: string | undefined, id: string | undefined): void {
    const { variables: _, variable, ...kept } = typed;
    setTyped({ ...kept, ...(kind === 'webhook' && { variable }), workflow: slug, trigger: id });
    save.reset();
  }

  function submit(): void {
    setChecked(true);
    if ([...Object.values(problems), ...Object.values(variableIssues)].some(Boolean)) return;
    const all = { ...values, variables: Object.keys(variables).length > 0 ? variables : undefined };
    const filled = Object.entries(all).filter(([, value]) => value !== undefined && value !== '');
    save.mutate({ kind, name, values: Object.fromEntries(filled) as JsonObject, replace: !!saved });
  }

  return (
    <Dialog
      title={saved ? `Edit ${name}` : `Add a ${KINDS[kind].noun}`}
      onClose={onClose}
      onSubmit={submit}
      action={{ label: 'Save', busy: save.isPending }}
    >
      {!saved && (
        <Field label="Name" error={errors?.name}>
          <TextInput value={name} onChange={setName} />
        </Field>
      )}
      <Field label="Workflow" error={errors?.workflow}>
        <Select
          value={workflow}
          options={workflows.map(({ slug, title }) => ({ value: slug, label: title }))}
          onChange={(slug) => retarget(slug, workflows.find((other) => other.slug === slug)?.triggers[0]?.id)}
        />
      </Field>
      {(triggers.length > 1 || (workflow && !trigger)) && (
        <Field label="Trigger">
          <Select
            value={values.trigger}
            options={triggers.map(({ id }) => id)}
            onChange={(id) => retarget(workflow, id)}
          />
        </Field>
      )}
      <KindFields
        values={values}
        errors={errors}
        signature={signature}
        variableIssues={checked ? variableIssues : undefined}
        onChange={change}
      />
      <Field label="Message" hint="What the agent is asked. Left empty, it is told what happened.">
        <TextArea rows={1} value={values.message ?? ''} onChange={(message) => change({ message })} />
      </Field>
      {save.error && <TrialBanner tone="danger">{save.error.message}</TrialBanner>}
    </Dialog>
  );
}

/** A watched file goes to the variable that the trigger wants it in. */
function suggestions(kind: BindingKind, trigger?: Trigger): Values {
  if (kind !== 'watch') return {};
  const wanted = trigger?.requires.find(({ type }) => type === 'file') ?? trigger?.requires[0];
  return { variable: wanted?.name ?? 'file' };
}
