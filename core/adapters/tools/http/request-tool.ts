import * as z from 'zod';
import { messageOf } from '#core/domain/basics/errors.ts';
import { jsonObject, jsonValue } from '#core/domain/basics/json-shapes.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { normalisePath } from '#core/domain/resources/paths.ts';
import { HTTP_TOOL } from '#core/domain/resources/tool-names.ts';
import { isBelow } from '#core/domain/resources/urls.ts';
import { parseArguments } from '../arguments.ts';
import type { AgentFiles } from '../files/agent-files.ts';
import { type FileToolResult, type OutsideTool, type OutsideToolContext, toolFailure } from '../tool.ts';
import { bodyFrom } from './body.ts';
import { openConnection } from './connection.ts';
import { exchange, type HttpCall, isPlainWebUrl, isSafe } from './exchange.ts';

const METHODS = ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE'] as const;
const TRANSPORT_HEADERS = [
  'host',
  'content-length',
  'transfer-encoding',
  'connection',
  'keep-alive',
  'upgrade',
  'expect',
];

// The method is taken only in capitals, so that a guard on it sees what is sent.
const requestArguments = z.object({
  url: z.string(),
  connection: z.string().optional(),
  method: z.enum(METHODS).default('GET'),
  headers: z.record(z.string(), z.coerce.string()).default({}),
  body: jsonValue.optional(),
  form: jsonObject.optional(),
  files: z.record(z.string(), z.union([z.string(), z.array(z.string())])).optional(),
  body_file: z.string().optional(),
  save_to: z.string().optional(),
});

export const FILE_ARGUMENTS = {
  body_file: { type: 'string', description: 'A file to send as the body' },
  save_to: { type: 'string', description: 'A file to save the answer in' },
};

export const httpRequestTool: OutsideTool = {
  name: HTTP_TOOL,
  description:
    'Make one HTTP request. Returns JSON: { status, url, headers, body }. A connection adds its own credential.',
  inputSchema: {
    type: 'object',
    properties: {
      url: { type: 'string' },
      connection: { type: 'string' },
      method: { type: 'string', enum: [...METHODS] },
      headers: { type: 'object', additionalProperties: { type: 'string' } },
      body: { type: 'string' },
      form: { type: 'object', description: 'Fields to send as a form' },
      files: { type: 'object', description: 'Files to upload with the form: field name to path' },
      ...FILE_ARGUMENTS,
    },
    required: ['url'],
  },
  repeatable: ({ method }) => isSafe(method ?? 'GET'),
  run: (args, context) => runRequest(args, context, args),
};

/** Runs arguments of `http_request`. `judged` is absent for an operation, which may be redirected within its connection. */
export async function runRequest(
  args: JsonObject,
  context: OutsideToolContext,
  judged?: JsonObject,
): Promise<FileToolResult> {
  let call: HttpCall;
  try {
    call = await callFrom(args, context.files);
  } catch (error) {
    if (context.idempotency?.wasTried)
      return toolFailure(`${messageOf(error)} An earlier attempt may have taken effect.`);
    return toolFailure(messageOf(error));
  }
  context.signal.throwIfAborted();
  const result = await exchange(context.files.workspace, { ...call, args: judged }, context);
  return call.connection?.withoutCredential(result) ?? result;
}

/** Throws for whatever could not be sent or saved, before anything is sent. */
async function callFrom(args: JsonObject, files: AgentFiles): Promise<HttpCall> {
  const given = parseArguments(HTTP_TOOL, requestArguments, args);
  const { method } = given;
  const url = URL.parse(given.url);
  if (!url || !isPlainWebUrl(url)) throw new Error("'url' must be an http or https URL with no user or password.");
  const connection =
    given.connection === undefined ? undefined : await openConnection(files.workspace, given.connection);
  if (connection && !isBelow(connection.table.url, url))
    throw new Error(`'url' must be below ${connection.table.url}.`);
  const saveTo = given.save_to === undefined ? undefined : (normalisePath(given.save_to) ?? '');
  if (saveTo !== undefined && files.resolve(saveTo, 'write').kind === 'folder')
    throw new Error("'save_to' is a folder.");

  const headers = new Headers(given.headers);
  for (const name of TRANSPORT_HEADERS) headers.delete(name);
  const body = await bodyFrom(given, files);
  if (body && isSafe(method)) throw new Error(`A ${method} request takes no body.`);
  if (body && (body.isMultipart || !headers.has('content-type'))) headers.set('content-type', body.type);
  const isTransfer = Boolean(saveTo ?? given.body_file ?? given.files);
  return { url, method, headers: Object.fromEntries(headers), body: body?.bytes, connection, saveTo, isTransfer };
}
