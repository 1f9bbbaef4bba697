import { isUtf8 } from 'node:buffer';
import type { IncomingMessage } from 'node:http';
import { messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { type Json, MAX_JSON_DEPTH, nestsTooDeep, parseJson } from '#core/domain/basics/json.ts';
import { readUpTo } from '#core/platform/network/read-up-to.ts';
import { decode } from '#core/platform/storage/files.ts';

export interface Form {
  /** A name that comes more than once has a list. */
  fields: Record<string, string | string[]>;
  files: Record<string, { name: string; base64: string }>;
}

export function badBody(why: string): SignalboxError {
  return new SignalboxError('invalid-request', why);
}

/** An empty body is an empty object. */
export function jsonIn(body: Buffer | string, subject = 'The body'): Json {
  if (typeof body !== 'string' && !isUtf8(body)) throw badBody(`${subject} is not UTF-8 text.`);
  let value: Json;
  try {
    value = parseJson((typeof body === 'string' ? body : decode(body)).trim() || '{}');
  } catch (error) {
    throw badBody(`${subject} is not JSON: ${messageOf(error)}`);
  }
  if (nestsTooDeep(value)) throw badBody(`${subject} nests more than ${MAX_JSON_DEPTH} levels deep.`);
  return value;
}

export function isMultipart(contentType = ''): boolean {
  return /^multipart\/form-data\b/i.test(contentType);
}

/** The form that a body holds, if it holds one. `curl -d` calls JSON a form too, so the type alone does not tell. */
export async function formIn(body: Buffer, contentType = ''): Promise<Form | undefined> {
  const isEncoded =
    /^application\/x-www-form-urlencoded\b/i.test(contentType) &&
    /^[^\s{["=][^\s"=]*=/.test(body.toString('latin1', 0, 1000));
  if (!isEncoded && !isMultipart(contentType)) return undefined;
  const form = await new Response(body as Buffer<ArrayBuffer>, { headers: { 'content-type': contentType } })
    .formData()
    .catch(() => Promise.reject(badBody('The body is not the multipart form that its Content-Type says.')));

  // The parser puts this character in the place of what it cannot decode.
  const isGarbled = form.values().some((value) => typeof value === 'string' && value.includes('\uFFFD'));
  if (isGarbled && !/\xEF\xBF\xBD|%EF%BF%BD/i.test(body.toString('latin1')))
    throw badBody('A field of the form is not UTF-8 text.');
  const fields = new Map<string, string | string[]>();
  const files = new Map<string, Form['files'][string]>();
  for (const [name, parts] of Map.groupBy(form, ([name]) => name)) {
    // A browser sends a file input that was left empty as a file with no name.
    const values = parts.map(([, value]) => value).filter((value) => typeof value === 'string' || value.name !== '');
    const [first] = values;
    if (first === undefined) continue;
    if (values.every((value) => typeof value === 'string')) fields.set(name, values.length > 1 ? values : values[0]!);
    else if (values.length > 1 || typeof first === 'string')
      throw badBody(`The form has several parts named "${name}". Give each file a name of its own.`);
    else files.set(name, { name: first.name, base64: Buffer.from(await first.arrayBuffer()).toString('base64') });
  }
  return { fields: Object.fromEntries(fields), files: Object.fromEntries(files) };
}

export async function readBody(request: IncomingMessage, maxBytes: number): Promise<Buffer> {
  const tooLarge = (): Error =>
    new SignalboxError('too-large', `The body is larger than the limit of ${maxBytes} bytes.`);
  if (Number(request.headers['content-length']) > maxBytes) throw tooLarge();
  const body = await readUpTo(request.iterator({ destroyOnReturn: false }), maxBytes);
  if (body.length > maxBytes) throw tooLarge();
  return body;
}
