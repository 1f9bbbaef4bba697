import type { ReactNode } from 'react';
import { isObject, type Json, type JsonObject } from '#core/domain/basics/json.ts';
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
          <Value value={value} />
        </Part>
      ))}
    </Stack>
  );
}

function Value({ value }: { value: Json }): ReactNode {
  if (typeof value === 'string') return <Markdown>{value}</Markdown>;
  if (!Array.isArray(value)) return isObject(value) ? <Group group={value} /> : scalar(value);
  if (value.length === 0) return <Muted>None</Muted>;
  return (
    <ShortList items={value} first={10}>
      {(item) => (isObject(item) ? <Group group={item} /> : <Card>{inner(item)}</Card>)}
    </ShortList>
  );
}

function Group({ group }: { group: JsonObject }): ReactNode {
  return (
    <Card>
      <Facts facts={Object.fromEntries(Object.entries(group).map(([name, value]) => [labelOf(name), inner(value)]))} />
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
