import type { Context } from 'hono';
import * as z from 'zod';
import type { ApiCaller } from '#core/api/contract.ts';
import { check } from '#core/api/dispatcher.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { isObject, type Json } from '#core/domain/basics/json.ts';
import { MAX_FILE_BYTES } from '#core/domain/session/limits.ts';
import { badBody, formIn, isMultipart, jsonIn, readBody } from '#core/features/automation/bodies.ts';
import type { Workspace } from '#core/workspace/core.ts';
import type { Served } from '../routes.ts';

const MIB = 2 ** 20;
/** Parsed JSON can take forty times its size. */
const MAX_JSON_BYTES = 16 * MIB;
const MAX_FORM_BYTES = MAX_FILE_BYTES + MIB;

type ParamsOf<Path> = Path extends `${string}{${infer Name}}${infer Rest}` ? Name | ParamsOf<Rest> : never;

export interface Asked<Path, Query, Body> {
  params: Record<ParamsOf<Path>, string>;
  query: Query;
  body: Body;
  /** The API as the caller, in `workspace`. */
  call: ApiCaller;
  workspace: Workspace;
  c: Context<Served>;
}

/** One route. Its schemas check the request, type the handler and make `openapi.json`, so the three cannot disagree. */
export interface Operation<
  Path extends string = string,
  Query extends z.ZodObject = z.ZodObject,
  Body extends z.ZodType = z.ZodType,
  Answer extends z.ZodType = z.ZodType,
> {
  id: string;
  method: 'get' | 'post';
  /** As OpenAPI writes it. `{path}` may hold slashes. */
  path: Path;
  summary: string;
  query?: Query;
  /** Descriptions, by name. */
  headers?: Record<string, string>;
  body?: Body;
  /** What a 200 holds: JSON of this shape, or this media type. */
  answer: Answer | string;
  /** Whether it answers 202 while the session is still running. */
  mayBeRunning?: boolean;
  handle(asked: Asked<Path, z.output<Query>, z.output<Body>>): Promise<NoInfer<z.input<Answer>> | Response>;
}

export function operation<
  const Path extends string,
  Query extends z.ZodObject,
  Body extends z.ZodType,
  Answer extends z.ZodType = z.ZodNever,
>(definition: Operation<Path, Query, Body, Answer>): Operation {
  return definition;
}

/** The folder that `serve` was started in, whichever one a window has opened since. */
export function workspaceOf(c: Context<Served>): Workspace {
  const { core } = c.env.site;
  return core.workspace(c.req.query('workspace') ?? core.workspaces[0]?.id);
}

export async function answer(definition: Operation, c: Context<Served>): Promise<Response> {
  const workspace = workspaceOf(c);
  const { workspace: _named, ...query } = c.req.query();
  const result = await definition.handle({
    params: c.req.param(),
    query: check((definition.query ?? z.object({})).strict(), query, 'query'),
    body: definition.body && check(definition.body, await bodyOf(c), 'body'),
    call: (method, input) => c.var.call(method, input, workspace.id),
    workspace,
    c,
  });
  return result instanceof Response ? result : c.json(result as object);
}

/** JSON, or a form in which each file goes to the variable that its part is named for. */
async function bodyOf(c: Context<Served>): Promise<Json> {
  const type = c.req.header('content-type');
  const body = await readBody(c.env.incoming, isMultipart(type) ? MAX_FORM_BYTES : MAX_JSON_BYTES);
  const form = await formIn(body, type);
  if (!form) return jsonIn(body);
  const { variables, ...fields } = form.fields;
  if (variables === undefined) return { ...fields, ...(Object.keys(form.files).length > 0 && { files: form.files }) };
  if (variables.length > MAX_JSON_BYTES)
    throw new SignalboxError('too-large', `The field "variables" is larger than the limit of ${MAX_JSON_BYTES} bytes.`);
  const values = jsonIn(String(variables), 'The field "variables"');
  if (!isObject(values)) throw badBody('The field "variables" must be a JSON object.');
  return { ...fields, variables: values, files: form.files };
}
