import type { ReactNode } from 'react';
import { isObject, type Json, type JsonObject } from '#core/domain/basics/json.ts';
import { useQuery } from '../../api/hooks.ts';
import { JsonView } from '../../controls/code.tsx';
import { Card, Facts, Muted, Stack } from '../../controls/layout.tsx';
import { Markdown } from '../../controls/markdown.tsx';
import type { Schema } from '../../controls/schema-form/schema.ts';
import { Part, ShortList } from '../parts.tsx';

/** The owner's fields of a result, laid out for reading. A form's `schema` gives them its titles and hides its constants. */
export function Findings({ result, schema }: { result: JsonObject; schema?: Schema }): ReactNode {
  const properties = schema?.properties ?? {};
  const fields = Object.entries(result).filter(([name]) => name !== 'verdict' && properties[name]?.const === undefined);
  if (fields.length === 0) return null;
  return (
    <Stack>
      {fields.map(([name, value]) => (
        <Part key={name} title={properties[name]?.title ?? labelOf(name)}>
          <Value value={value} schema={properties[name]} />
        </Part>
      ))}
    </Stack>
  );
}

/** A request's result, under the titles of the form that was filled in. */
export function Answer({
  requestId,
  workspace,
  result,
}: {
  requestId: string;
  workspace?: string;
  result: JsonObject;
}): ReactNode {
  const { data, isPending } = useQuery('reviews.form', { requestId }, { workspace });
  return !isPending && <Findings result={result} schema={data ?? undefined} />;
}

function Value({ value, schema }: { value: Json; schema?: Schema }): ReactNode {
  if (typeof value === 'string') return <Markdown>{value}</Markdown>;
  if (!Array.isArray(value)) return isObject(value) ? <Group group={value} schema={schema} /> : scalar(value);
  if (value.length === 0) return <Muted>None</Muted>;
  return (
    <ShortList items={value} first={10}>
      {(item) => (isObject(item) ? <Group group={item} schema={schema?.items} /> : <Card>{inner(item)}</Card>)}
    </ShortList>
  );
}

function Group({ group, schema }: { group: JsonObject; schema?: Schema }): ReactNode {
  return (
    <Card>
      <Facts
        facts={Object.fromEntries(
          Object.entries(group).map(([name, value]) => [
            schema?.properties?.[name]?.title ?? labelOf(name),
            inner(value),
          ]),
        )}
      />
    </Card>
  );
}

function inner(value: Json): ReactNode {
  return typeof value === 'object' && value !== null ? <JsonView value={value} maxHeight={200} /> : scalar(value);
}

function scalar(value: string | number | bigint | boolean | null): string {
  return typeof value === 'boolean' ? (value ? 'Yes' : 'No') : String(value ?? '—');
}

/** `openIssues` and `open_issues` become `Open issues`. */
function labelOf(name: string): string {
  const words = name
    .replaceAll(/[_-]+/g, ' ')
    .replaceAll(/(?<=[a-z])[A-Z](?=[a-z])/g, (first) => ` ${first.toLowerCase()}`);
  return words.charAt(0).toUpperCase() + words.slice(1);
}
