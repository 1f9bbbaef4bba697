import * as z from 'zod';
import type { OutputOf } from '#core/api/contract.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { signatureJsonSchema } from '#core/domain/workflow/signature.ts';
import type { Trigger } from '#core/domain/workflow/spec.ts';
import manifest from '../../../package.json' with { type: 'json' };
import type { Operation } from './operation.ts';
import { startTrigger } from './sessions.ts';
import { SHAPES } from './shapes.ts';

type Workflows = OutputOf<'workflows.list'>;
type Schema = Record<string, unknown> & { properties?: Record<string, unknown>; required?: string[] };

const NAMES = new Map<unknown, string>(Object.entries(SHAPES).map(([name, shape]) => [shape, name]));

function ref(name: keyof typeof SHAPES | (string & {})): Schema {
  return { $ref: `#/components/schemas/${name}` };
}

/** `isDefinition` writes a named shape out. Anywhere else it is referred to. */
function schemaOf(shape: z.ZodType, isDefinition = false): Schema {
  const { $schema: _dialect, ...schema } = z.toJSONSchema(shape, {
    io: 'input',
    override({ zodSchema, jsonSchema, path }) {
      const name = NAMES.get(zodSchema);
      if (!name || (isDefinition && path.length === 0)) return;
      for (const key of Object.keys(jsonSchema)) delete jsonSchema[key];
      Object.assign(jsonSchema, ref(name));
    },
  });
  return schema;
}

function json(schema: Schema): object {
  return { 'application/json': { schema } };
}

function describe(operation: Operation, body = operation.body && schemaOf(operation.body), answer?: Schema): object {
  const { id, path, summary, query, headers = {}, mayBeRunning } = operation;
  const string = { type: 'string' };
  const content =
    typeof operation.answer === 'string'
      ? { [operation.answer]: { schema: { ...string, format: 'binary' } } }
      : json(answer ?? schemaOf(operation.answer));
  return {
    operationId: id,
    summary,
    parameters: [
      ...Array.from(path.matchAll(/\{(\w+)\}/g), ([, name]) => ({ name, in: 'path', required: true, schema: string })),
      ...Object.entries((query && schemaOf(query).properties) ?? {}).map(([name, schema]) => ({
        name,
        in: 'query',
        schema,
      })),
      ...Object.entries(headers).map(([name, description]) => ({ name, in: 'header', description, schema: string })),
    ],
    requestBody: body && { required: true, content: json(body) },
    responses: {
      200: { description: mayBeRunning ? 'The session has parked or finished.' : 'Done.', content },
      ...(mayBeRunning && { 202: { description: 'The session is still running.', content: json(ref('Running')) } }),
      default: { description: 'Refused, or failed.', content: json(ref('Refusal')) },
    },
  };
}

function triggerPath(
  { slug, title = slug }: Workflows[number],
  { id, description, requires, returns }: Trigger,
): [string, object] {
  const { file: files = [], value: values = [] } = Object.groupBy(requires, ({ type }) =>
    type === 'file' ? 'file' : 'value',
  );
  const common = schemaOf(startTrigger.body!);
  const body = {
    ...common,
    properties: {
      ...common.properties,
      ...(values.length > 0 && { variables: { ...signatureJsonSchema(values), additionalProperties: true } }),
      ...(files.length > 0 && {
        files: {
          type: 'object',
          properties: Object.fromEntries(files.map(({ name }) => [name, ref('Attachment')])),
          required: files.map(({ name }) => name),
        },
      }),
    },
    required: [...(values.length > 0 ? ['variables'] : []), ...(files.length > 0 ? ['files'] : [])],
  };
  // None is required: a session that parks or fails need not have set them.
  const returned = Object.entries(signatureJsonSchema(returns).properties as JsonObject).map(([name, value]) => [
    name,
    { type: 'object', properties: { value, locked: { type: 'boolean' } }, required: ['value', 'locked'] },
  ]);
  const variables = { type: 'object', properties: Object.fromEntries(returned) };
  const answer = { allOf: [ref('Outcome'), { type: 'object', properties: { variables }, required: ['variables'] }] };

  const path = `/workflows/${encodeURIComponent(slug)}/triggers/${encodeURIComponent(id)}`;
  const operation = { ...startTrigger, path, id: `start_${slug}_${id}`, summary: description ?? `Start ${title}` };
  return [path, { post: describe(operation, body, returns.length > 0 ? answer : undefined) }];
}

/** The API as it is for this folder now. A disabled workflow has no operation of its own. */
export function openApiDocument(operations: readonly Operation[], workflows: Workflows, origin: string): object {
  const general = Map.groupBy(
    operations.filter((each) => each !== startTrigger),
    ({ path }) => path,
  )
    .entries()
    .map(([path, each]) => [
      path,
      Object.fromEntries(each.map((operation) => [operation.method, describe(operation)])),
    ]);
  const typed = workflows
    .filter(({ disabled }) => !disabled)
    .flatMap((workflow) => workflow.triggers.map((trigger) => triggerPath(workflow, trigger)));
  return {
    openapi: '3.1.0',
    info: { title: 'Signalbox', version: manifest.version },
    servers: [{ url: `${origin}/api/v1` }],
    security: [{ token: [] }],
    paths: Object.fromEntries([...general, ...typed]),
    components: {
      securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
      schemas: Object.fromEntries(Object.entries(SHAPES).map(([name, shape]) => [name, schemaOf(shape, true)])),
    },
  };
}
