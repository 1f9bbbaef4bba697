import { messageOf } from '#core/domain/basics/errors.ts';
import { isObject, itemsIn, type Json, type JsonObject } from '#core/domain/basics/json.ts';
import { didYouMean } from '#core/domain/basics/suggest.ts';
import { resolveBelow } from '#core/domain/resources/urls.ts';
import { pairsOf } from '../http/body.ts';
import type { ApiConnection } from '../http/connection.ts';
import { isSafe } from '../http/exchange.ts';
import { FILE_ARGUMENTS, runRequest } from '../http/request-tool.ts';
import { type OutsideTool, toolFailure } from '../tool.ts';
import type { Description, Operation, Parameter, Signature } from './description.ts';
import { merged, shortened, unfolded } from './schemas.ts';

const MAX_DESCRIPTION_CHARS = 800;

/** The requests go to the connection's `url`, whatever servers the description names. */
export function operationTool(
  name: string,
  connection: ApiConnection,
  description: Description,
  operation: Operation,
): OutsideTool {
  const { method, path, summary, written } = operation;
  const signature = withoutSupplied(description.signatureOf(operation), connection);
  const inputSchema = unfolded(description, schemaOf(description, signature, isSafe(method)));
  const told = new Set([summary, shortened(written.description, MAX_DESCRIPTION_CHARS), `${method} ${path}`]);
  return {
    name,
    description: [...told].filter(Boolean).join('\n'),
    inputSchema,
    repeatable: () => isSafe(method),
    async run(args, context) {
      let request: JsonObject;
      try {
        checkArguments(inputSchema, args);
        request = requestOf(connection, operation, signature, args);
      } catch (error) {
        return toolFailure(`Invalid arguments for ${name}: ${messageOf(error)}`);
      }
      return runRequest(request, context);
    },
  };
}

/** The model is not asked for what the connection adds. */
function withoutSupplied({ parameters, body }: Signature, { table }: ApiConnection): Signature {
  const headers = [
    'authorization',
    'content-type',
    table.header,
    table.idempotency_header,
    ...Object.keys(table.headers ?? {}),
  ];
  const isSupplied = ({ name, in: place }: Parameter): boolean =>
    place === 'header'
      ? headers.some((header) => header?.toLowerCase() === name.toLowerCase())
      : place === 'query' && name === table.query;
  return { parameters: parameters.filter((parameter) => !isSupplied(parameter)), body };
}

function schemaOf(description: Description, { parameters, body }: Signature, takesNoBody: boolean): JsonObject {
  const fields = parameters.map(({ argument, schema, required }): Field => [argument, schema, required]);
  if (body && !takesNoBody) fields.push(...bodyFields(description, body));
  return objectOf([...fields, ['save_to', FILE_ARGUMENTS.save_to, false]]);
}

type Field = [name: string, schema: Json, isRequired: boolean];

function objectOf(fields: Field[]): JsonObject {
  const required = fields.filter(([, , isRequired]) => isRequired).map(([name]) => name);
  return { type: 'object', properties: Object.fromEntries(fields.map(([name, schema]) => [name, schema])), required };
}

function bodyFields(description: Description, { type, schema, required }: NonNullable<Signature['body']>): Field[] {
  if (/json|urlencoded/.test(type)) return [['body', schema, required && !isEmptyObject(schema)]];
  if (/^text\/|xml/.test(type))
    return [
      ['body', { type: 'string' }, false],
      ['body_file', FILE_ARGUMENTS.body_file, false],
    ];
  if (!type.includes('form-data')) return [['body_file', FILE_ARGUMENTS.body_file, required]];
  const form = merged(description, schema);
  const [texts, files]: [Field[], Field[]] = [[], []];
  for (const [name, member] of Object.entries(description.resolve(form.properties))) {
    const own = merged(description, member);
    const item = own.type === 'array' ? merged(description, own.items) : own;
    const isFile = item.format === 'binary' || item.type === 'file' || item.contentMediaType !== undefined;
    const path = { type: 'string', description: 'The path of a file to upload' };
    const asPaths = item === own ? path : { type: 'array', items: path };
    (isFile ? files : texts).push([name, isFile ? asPaths : member, itemsIn(form.required).includes(name)]);
  }
  const field = (name: string, members: Field[]): Field => [name, objectOf(members), members.some(([, , is]) => is)];
  return [field('body', texts), field('files', files)];
}

function isEmptyObject({ properties }: JsonObject): boolean {
  return isObject(properties) && Object.keys(properties).length === 0;
}

/** The values are the API's to check: descriptions are often stricter than what they describe. */
function checkArguments({ properties, required }: JsonObject, args: JsonObject): void {
  const names = Object.keys(properties as JsonObject);
  const unknown = Object.keys(args).find((name) => !names.includes(name));
  if (unknown !== undefined) throw new Error(`it has no argument '${unknown}'.${didYouMean(unknown, names)}`);
  const missing = (itemsIn(required) as string[]).find((name) => args[name] == null);
  if (missing !== undefined) throw new Error(`'${missing}' is required.`);
  // As text, it would reach the API past a guard on one of its fields.
  const takesObject = ((properties as JsonObject).body as JsonObject | undefined)?.type !== 'string';
  if (takesObject && typeof args.body === 'string') throw new Error("'body' must be a JSON value, and not text.");
}

function requestOf(
  connection: ApiConnection,
  { method, path }: Operation,
  { parameters, body }: Signature,
  args: JsonObject,
): JsonObject {
  const given = (place: string): Parameter[] =>
    parameters.filter((each) => each.in === place && args[each.argument] != null);
  const joined = ({ argument, separator = ',' }: Parameter): string =>
    [args[argument]]
      .flat()
      .map((item) => (typeof item === 'object' ? JSON.stringify(item) : item))
      .join(separator);

  const filled = path.replace(/#.*/, '').replace(/\{([^}]+)\}/g, (_, name: string) => {
    const parameter = given('path').find((each) => each.name === name);
    if (!parameter) throw new Error(`the description does not declare {${name}}.`);
    const value = joined(parameter);
    // It would lead to another operation than the one that was granted.
    if (/^$|(^|[/\\])\.\.?([/\\;]|$)/.test(value))
      throw new Error(`'${parameter.argument}' must not be empty, "." or "..".`);
    return encodeURIComponent(value);
  });
  const query = given('query').flatMap((parameter) => {
    const { name, argument, separator, isDeep } = parameter;
    const value = args[argument]!;
    if (isDeep) return pairsOf({ [Array.isArray(value) ? `${name}[]` : name]: value });
    if (separator) return pairsOf({ [name]: joined(parameter) });
    const own = isObject(value) ? pairsOf(value) : [];
    const shadowed = own.find(([key]) => parameters.some((other) => other.name === key));
    if (shadowed) throw new Error(`'${argument}' must not hold '${shadowed[0]}', which is an argument of its own.`);
    return isObject(value) ? own : pairsOf({ [name]: value });
  });
  const search = query.map((pair) => pair.map(encodeURIComponent).join('=')).join('&');
  const url = resolveBelow(connection.table.url, filled) + (search && `${filled.includes('?') ? '&' : '?'}${search}`);

  const headers: JsonObject = Object.fromEntries(given('header').map((each) => [each.name, joined(each)]));
  const { body: content = null, files = null, body_file = null, save_to = null } = args;
  const request = { connection: connection.name, method, url, headers, body_file, save_to };
  if (!body || isSafe(method)) return request;
  if (body.type.includes('form-data')) return { ...request, form: content, files: files ?? {} };
  if (body.type.includes('urlencoded')) return { ...request, form: content };
  if (!body.type.includes('*')) headers['content-type'] = body.type;
  if (!body.type.includes('json')) return { ...request, body: content };
  return { ...request, body: content === null && !body.required ? null : JSON.stringify(content ?? {}) };
}
