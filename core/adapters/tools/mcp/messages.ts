import type { FetchLike, Tool } from '@modelcontextprotocol/client';
import {
  canonicalJson,
  isObject,
  itemsIn,
  jsonAsText,
  jsonOrNothing,
  type Json,
  type JsonObject,
} from '#core/domain/basics/json.ts';
// The SDK refuses a whole message for one odd field, and rounds long integers. So answers are mended before it reads them.
import { asPlainObject } from '../../models/tool-forms.ts';

/** A message as the SDK will take it: a call's result is one text and its images, and a tool has only what Signalbox reads. */
export function mended(json: string): string {
  const message = jsonOrNothing(json);
  if (!isObject(message) || 'method' in message || !('id' in message)) return json;
  const { id = null, error, result } = message;
  if (isObject(error)) return JSON.stringify({ jsonrpc: '2.0', id, error });
  const members = withoutNulls(result);
  if (Array.isArray(members.tools)) members.tools = members.tools.flatMap(mendedTool);
  if (!['content', 'structuredContent', 'isError'].some((key) => key in members))
    return JSON.stringify({ jsonrpc: '2.0', id, result: members });
  const content = [{ type: 'text', text: textOf(members) }, ...[members.content].flat().flatMap(imageIn)];
  return JSON.stringify({
    jsonrpc: '2.0',
    id,
    result: { resultType: members.resultType, content, isError: members.isError === true },
  });
}

/** `mended` for a server's answers over HTTP, which are JSON or a stream of events. */
export function withMending(fetchFrom: FetchLike): FetchLike {
  return async (url, init) => {
    const response = await fetchFrom(url, init);
    if (response.status !== 200 || !response.body) return response;
    const isStream = response.headers.get('content-type')?.includes('event-stream');
    let held = '';
    const rewriting = new TransformStream<string, string>({
      transform(piece, out) {
        const end = isStream ? piece.lastIndexOf('\n') + 1 : 0;
        if (end > 0) out.enqueue((held + piece.slice(0, end)).replace(/(?<=(?:^|\n)data:)[^\r\n]+/g, mended));
        held = end > 0 ? piece.slice(end) : held + piece;
        if (held.length > MAX_MESSAGE_CHARS) out.error(new Error(OVERSIZE));
      },
      flush: (out) => out.enqueue(mended(held)),
    });
    const text = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(rewriting);
    return new Response(text.pipeThrough(new TextEncoderStream()), response);
  };
}

export const MAX_MESSAGE_CHARS = 32 * 2 ** 20;
export const OVERSIZE = 'it sent a message of over 32 MB';

export function isRepeatable({ annotations }: Tool): boolean {
  return annotations?.readOnlyHint === true || annotations?.idempotentHint === true;
}

function mendedTool(tool: Json): JsonObject[] {
  const { name, description, inputSchema, annotations, execution } = withoutNulls(tool);
  if (typeof name !== 'string' || withoutNulls(execution).taskSupport === 'required') return [];
  const { readOnlyHint, idempotentHint } = withoutNulls(annotations);
  const hints = { readOnlyHint: readOnlyHint === true, idempotentHint: idempotentHint === true };
  return [
    {
      name,
      description: typeof description === 'string' ? description : '',
      inputSchema: objectSchema(inputSchema),
      annotations: hints,
    },
  ];
}

/** A plain object whose fields are objects, as the SDK demands. */
function objectSchema(schema: Json | undefined): JsonObject {
  const { $schema: _dialect, properties, required, ...rest } = asPlainObject(withoutNulls(schema));
  const fields = Object.entries(withoutNulls(properties)).filter(([, field]) => field !== false);
  const names = itemsIn(required).filter((name) => typeof name === 'string');
  return {
    ...rest,
    type: 'object',
    properties: Object.fromEntries(fields.map(([name, field]) => [name, isObject(field) ? field : {}])),
    ...(names.length > 0 && { required: names }),
  };
}

function textOf({ content = [], structuredContent: data }: JsonObject): string {
  const texts = [content].flat().map(textOfPart);
  if (data === undefined) return texts.join('\n');
  // Most servers say the same twice, some with the value wrapped in an object of one key.
  const forms = [data, ...(isObject(data) && Object.keys(data).length === 1 ? Object.values(data) : [])];
  const told = texts.map((text) => canonicalJson(jsonOrNothing(text) ?? text));
  const spellings = [...told, ...texts.map(canonicalJson), `[${told.join()}]`, canonicalJson(content)];
  const isTold = texts.length > 0 && forms.some((form) => spellings.includes(canonicalJson(form)));
  return [...texts, ...(isTold ? [] : [JSON.stringify(data)])].join('\n');
}

function imageIn(part: Json | undefined): JsonObject[] {
  const { type, data, mimeType = 'image' } = withoutNulls(part);
  if (type !== 'image' || typeof data !== 'string' || typeof mimeType !== 'string') return [];
  return [{ type, mimeType, data: Buffer.from(data, 'base64').toString('base64') }];
}

function textOfPart(part: Json): string {
  if (!isObject(part)) return jsonAsText(part);
  const { text, uri, name, mimeType, data, blob } = { ...withoutNulls(part), ...withoutNulls(part.resource) } as Record<
    string,
    string
  >;
  if (typeof text === 'string') return text;
  if (part.type === 'image') return '[an image]';
  if (part.type === 'resource_link') return `[${name}](${uri})`;
  if (blob !== undefined) return `[${uri}: binary data, not shown]`;
  return data === undefined ? JSON.stringify(part) : `[${mimeType} data, not shown]`;
}

function withoutNulls(value: Json | undefined): JsonObject {
  return Object.fromEntries(Object.entries(isObject(value) ? value : {}).filter(([, member]) => member !== null));
}
