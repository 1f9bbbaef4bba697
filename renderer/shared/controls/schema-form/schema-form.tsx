import { Plus, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { isObject, type Json, type JsonObject } from '#core/domain/basics/json.ts';
import { Button, IconButton } from '../button.tsx';
import { Field } from '../field.tsx';
import { Card, Row, Stack } from '../layout.tsx';
import { initialValue, type Issues, memberOf, pathTo, type Schema } from './schema.ts';
import { ValueInput, type ValueProps } from './value-input.tsx';

interface SchemaFormProps {
  /** The JSON Schema of an object. */
  schema: Schema | JsonObject;
  /** Begin with `initialValue(schema)`. */
  value: JsonObject;
  onChange: (value: JsonObject) => void;
  /** `schemaIssues(schema, value)`, once the user has tried to send it. */
  issues?: Issues;
  /** Takes a file that the user chose for a `file` field, and gives the path that becomes the field's value. */
  onFile?: ValueProps['onFile'];
}

/** The fields for a trigger's variables or a sign-off's result. The caller supplies the form and its buttons. */
export function SchemaForm({ schema, onChange, issues = {}, ...props }: SchemaFormProps): ReactNode {
  return (
    <Members
      {...props}
      schema={schema as Schema}
      path=""
      issues={issues}
      onChange={(next) => onChange(next as JsonObject)}
    />
  );
}

interface NodeProps extends ValueProps {
  path: string;
  issues: Issues;
}

function Members({ schema, value, onChange, path, ...shared }: NodeProps): ReactNode {
  function set(name: string, member: Json | undefined): void {
    const members = { ...initialValue(schema), ...(isObject(value) && value), [name]: member };
    onChange(Object.fromEntries(Object.entries(members).filter(([, each]) => each !== undefined)) as JsonObject);
  }
  return (
    <Stack>
      {Object.entries(schema.properties ?? {})
        .filter(([, property]) => property.const === undefined)
        .map(([name, property]) => (
          <Member
            key={name}
            {...shared}
            label={property.title ?? name}
            required={schema.required?.includes(name)}
            schema={property}
            path={pathTo(path, name)}
            value={memberOf(value, name)}
            onChange={(member) => set(name, member)}
          />
        ))}
    </Stack>
  );
}

function Member({
  label,
  required,
  action,
  ...props
}: NodeProps & { label: string; required?: boolean; action?: ReactNode }): ReactNode {
  const { schema, issues, path } = props;
  const error = Object.hasOwn(issues, path) ? issues[path] : undefined;
  return (
    <Field
      label={label}
      hint={schema.description}
      required={required}
      action={action}
      error={error}
      group={!!(schema.items ?? schema.properties)}
    >
      {schema.items ? (
        <Items {...props} label={label} required={required} itemSchema={schema.items} />
      ) : schema.properties ? (
        <Card>
          <Members {...props} />
        </Card>
      ) : (
        <ValueInput {...props} />
      )}
    </Field>
  );
}

function Items({
  label,
  required,
  itemSchema,
  schema,
  value,
  onChange,
  path,
  ...shared
}: NodeProps & { label: string; required?: boolean; itemSchema: Schema }): ReactNode {
  const items = Array.isArray(value) ? value : [];
  const blank = itemSchema.properties ? initialValue(itemSchema) : '';
  const remove = (index: number): void =>
    onChange(items.length > 1 || required ? items.toSpliced(index, 1) : undefined);
  return (
    <Stack gap={2}>
      {items.map((item, index) => (
        <Member
          key={index}
          {...shared}
          label={`${itemSchema.title ?? label} ${index + 1}`}
          action={
            <IconButton size="sm" icon={X} label={`Remove ${label} ${index + 1}`} onClick={() => remove(index)} />
          }
          schema={itemSchema}
          path={pathTo(path, index)}
          value={item}
          onChange={(next) => onChange(items.with(index, next ?? blank))}
        />
      ))}
      <Row>
        <Button
          size="sm"
          icon={Plus}
          disabled={items.length >= (schema.maxItems ?? Infinity)}
          onClick={() => onChange([...items, blank])}
        >
          Add to {label}
        </Button>
      </Row>
    </Stack>
  );
}
