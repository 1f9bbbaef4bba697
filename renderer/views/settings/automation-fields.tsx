import type { ReactNode } from 'react';
import type { JsonObject } from '#core/domain/basics/json.ts';
import type { BindingKind } from '#core/features/automation/bindings.ts';
import { useQuery } from '#renderer/shared/api/hooks.ts';
import { Combobox } from '#renderer/shared/controls/combobox.tsx';
import { Field } from '#renderer/shared/controls/field.tsx';
import { formatDateTime } from '#renderer/shared/controls/format.ts';
import { NumberInput, TextInput } from '#renderer/shared/controls/input.tsx';
import { SchemaForm } from '#renderer/shared/controls/schema-form/schema-form.tsx';
import type { Issues } from '#renderer/shared/controls/schema-form/schema.ts';
import { Select } from '#renderer/shared/controls/select.tsx';
import { SENDERS } from './automation-kinds.ts';

type TextKey =
  | 'workflow'
  | 'trigger'
  | 'message'
  | 'cron'
  | 'timezone'
  | 'path'
  | 'glob'
  | 'variable'
  | 'token_env'
  | 'secret_env'
  | 'signature'
  | 'respond';

/** A binding's keys as a form holds them. An empty one is left out of the file. */
export type Values = Partial<Record<TextKey, string>> & {
  max_bytes?: number;
  wait_seconds?: number;
  variables?: JsonObject;
};

interface FieldsProps {
  values: Values;
  /** The variables that the trigger requires. */
  signature: JsonObject;
  /** Once the user has tried to save. */
  errors?: { path?: string | false; secret?: string | false };
  variableIssues?: Issues;
  onChange: (changes: Values) => void;
}

/** The props that tie a text control to one key. */
function bind({ values, onChange }: FieldsProps, key: TextKey): { value: string; onChange: (text: string) => void } {
  return { value: values[key] ?? '', onChange: (text) => onChange({ [key]: text }) };
}

function ScheduleFields(props: FieldsProps): ReactNode {
  const { values, signature, variableIssues, onChange } = props;
  const { data: timing } = useQuery(
    'automation.preview',
    { cron: values.cron ?? '', timezone: values.timezone || undefined },
    { keepPrevious: true },
  );
  const next = timing?.next[0];
  return (
    <>
      <Field
        label="Cron expression"
        hint={
          next
            ? `${timing.words}. Next: ${formatDateTime(next)}.`
            : 'Minute, hour, day of the month, month, day of the week.'
        }
        error={timing?.problem}
      >
        <TextInput mono {...bind(props, 'cron')} />
      </Field>
      <Field label="Time zone">
        <Combobox
          placeholder="This computer's"
          options={[
            { value: '', label: "This computer's" },
            ...new Set(['UTC', ...Intl.supportedValuesOf('timeZone')]),
          ]}
          {...bind(props, 'timezone')}
        />
      </Field>
      <SchemaForm
        schema={signature}
        value={values.variables ?? {}}
        issues={variableIssues}
        onChange={(variables) => onChange({ variables })}
      />
    </>
  );
}

function WatchFields(props: FieldsProps): ReactNode {
  return (
    <>
      <Field
        label="Folder"
        hint="From this workspace, from ~/, or a full path. Files that are there already start nothing."
        error={props.errors?.path}
      >
        <TextInput mono placeholder="incoming" {...bind(props, 'path')} />
      </Field>
      <Field label="Files" hint="Patterns such as *.csv, *.tsv. Begin one with **/ to include subfolders.">
        <TextInput mono placeholder="*" {...bind(props, 'glob')} />
      </Field>
      <Field label="Variable" hint="The file is copied into the session, and this variable gets its path.">
        <TextInput mono {...bind(props, 'variable')} />
      </Field>
    </>
  );
}

function WebhookFields(props: FieldsProps): ReactNode {
  return (
    <>
      <Field label="Variable for the body" hint="Left empty, each key of the body becomes a variable.">
        <TextInput mono {...bind(props, 'variable')} />
      </Field>
      <Field label="Who calls it">
        <Select
          value={props.values.signature ?? ''}
          options={[
            { value: '', label: 'A program, with a token' },
            ...Object.entries(SENDERS).map(([value, label]) => ({ value, label })),
          ]}
          onChange={(signature) => props.onChange({ signature, [signature ? 'token_env' : 'secret_env']: '' })}
        />
      </Field>
      {props.values.signature ? (
        <Field
          label="Environment variable with the signing secret"
          hint="Its name. The secret itself goes in .env."
          error={props.errors?.secret}
        >
          <TextInput mono placeholder="WEBHOOK_SECRET" {...bind(props, 'secret_env')} />
        </Field>
      ) : (
        <Field label="Environment variable with the token" hint="Left empty, Signalbox makes a token for you.">
          <TextInput mono {...bind(props, 'token_env')} />
        </Field>
      )}
      <Field label="Answer">
        <Select
          value={props.values.respond === 'wait' ? 'wait' : ''}
          options={[
            { value: '', label: 'At once' },
            { value: 'wait', label: 'With the outcome, when the session has one' },
          ]}
          onChange={(respond) => props.onChange({ respond, wait_seconds: undefined })}
        />
      </Field>
      <Field label="Largest body, in bytes">
        <NumberInput
          min={1}
          placeholder="1000000"
          value={props.values.max_bytes}
          onChange={(max_bytes) => props.onChange({ max_bytes })}
        />
      </Field>
    </>
  );
}

export const KIND_FIELDS: Record<BindingKind, (props: FieldsProps) => ReactNode> = {
  schedule: ScheduleFields,
  watch: WatchFields,
  webhook: WebhookFields,
};
