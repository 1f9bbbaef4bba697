import { type ReactNode, useMemo } from 'react';
import type { InputOf } from '#core/api/contract.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { isObject, type Json, type JsonObject, parseJson } from '#core/domain/basics/json.ts';
import { MAX_FILE_BYTES } from '#core/domain/session/limits.ts';
import { signatureJsonSchema } from '#core/domain/workflow/signature.ts';
import type { Trigger } from '#core/domain/workflow/spec.ts';
import { upload } from '../../api/transfers.ts';
import { Field } from '../../controls/field.tsx';
import { formatBytes } from '../../controls/format.ts';
import { TextArea } from '../../controls/input.tsx';
import { Disclosure } from '../../controls/layout.tsx';
import { SchemaForm } from '../../controls/schema-form/schema-form.tsx';
import { initialValue, type Issues, schemaIssues } from '../../controls/schema-form/schema.ts';

/** A file that the user has just chosen, or one that an earlier session was given. */
export type Attachment = File | { name: string; hash: string; bytes: number };

/** A start or a delivery, as it is being typed. */
export interface Firing {
  trigger: string;
  message: string;
  /** The variables that the trigger requires. */
  values: JsonObject;
  /** Any others, as the text of a JSON object. */
  others: string;
  /** By the value that stands for each in `values`. */
  attachments: ReadonlyMap<string, Attachment>;
}

const schemaOf = (trigger?: Trigger): JsonObject =>
  signatureJsonSchema(trigger?.requires.filter(({ name }) => name !== 'trigger') ?? []);

/** Sorts `variables` into those that the trigger has fields for, and the rest. */
export function variablesFor(trigger: Trigger | undefined, variables: JsonObject): Pick<Firing, 'values' | 'others'> {
  const { required = [], others = [] } = Object.groupBy(Object.entries(variables), ([name]) =>
    trigger?.requires.some((entry) => entry.name === name) ? 'required' : 'others',
  );
  return {
    values: { ...initialValue(schemaOf(trigger)), ...Object.fromEntries(required) },
    others: others.length > 0 ? JSON.stringify(Object.fromEntries(others), null, 2) : '',
  };
}

export function typedJson(text: string): Json | undefined {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

function othersOf({ others }: Firing): JsonObject | undefined {
  const parsed = others.trim() === '' ? {} : typedJson(others);
  return isObject(parsed) ? parsed : undefined;
}

/** No variable can have this name. */
const OTHERS = ' others';

export function issuesOf(firing: Firing, trigger?: Trigger): Issues {
  const issues = schemaIssues(schemaOf(trigger), firing.values);
  return othersOf(firing) ? issues : { ...issues, [OTHERS]: 'Enter a JSON object, such as {"region": "north"}.' };
}

type Sendable = Pick<InputOf<'sessions.deliver'>, 'trigger' | 'message' | 'variables' | 'files'>;

/** The firing as the core takes it, with its files read. */
export async function sendable(firing: Firing): Promise<Sendable> {
  const variables = { ...othersOf(firing), ...firing.values };
  const files: NonNullable<Sendable['files']> = {};
  for (const [variable, value] of Object.entries(variables)) {
    const file = typeof value === 'string' ? firing.attachments.get(value) : undefined;
    if (!file) continue;
    const { name } = file;
    files[variable] = file instanceof File ? { name, upload: await upload(file) } : { name, hash: file.hash };
    delete variables[variable];
  }
  return { trigger: firing.trigger, message: firing.message, variables, files };
}

interface FiringFieldsProps {
  trigger?: Trigger;
  firing: Firing;
  onChange: (change: (firing: Firing) => Firing) => void;
  issues?: Issues;
}

/** The trigger's signature as a form, a message, and room for variables beyond the signature. */
export function FiringFields({ trigger, firing, onChange, issues }: FiringFieldsProps): ReactNode {
  const schema = useMemo(() => schemaOf(trigger), [trigger]);
  const set = (part: Partial<Firing>): void => onChange((before) => ({ ...before, ...part }));

  function attach(file: File): string {
    if (file.size > MAX_FILE_BYTES) {
      const limit = formatBytes(MAX_FILE_BYTES);
      throw new SignalboxError(
        'usage',
        `${file.name} is over the limit of ${limit}. Put it in a mount, and give its path.`,
      );
    }
    // Two fields may be given different files of one name.
    let name = file.name;
    for (let copy = 2; Object.values(firing.values).includes(name); copy++) name = `${copy} ${file.name}`;
    onChange((before) => ({ ...before, attachments: new Map(before.attachments).set(name, file) }));
    return name;
  }

  return (
    <>
      {trigger && trigger.requires.length > 0 && (
        <SchemaForm
          schema={schema}
          value={firing.values}
          onChange={(values) => set({ values })}
          issues={issues}
          onFile={attach}
        />
      )}
      <Field label="Message" hint={trigger?.description}>
        <TextArea rows={2} value={firing.message} onChange={(message) => set({ message })} />
      </Field>
      <Disclosure title="Other variables" defaultOpen={firing.others !== ''} {...(issues?.[OTHERS] && { open: true })}>
        <Field label="Variables as JSON" error={issues?.[OTHERS]}>
          <TextArea
            mono
            rows={2}
            placeholder='{"region": "north"}'
            value={firing.others}
            onChange={(others) => set({ others })}
          />
        </Field>
      </Disclosure>
    </>
  );
}
