import { readFile } from 'node:fs/promises';
import { basename } from 'node:path/posix';
import mime from 'mime';
import { orNothing } from '#core/domain/basics/errors.ts';
import { isObject, type Json, type JsonObject } from '#core/domain/basics/json.ts';
import { normalisePath } from '#core/domain/resources/paths.ts';
import { MAX_FILE_BYTES } from '#core/domain/session/limits.ts';
import type { AgentFiles } from '../files/agent-files.ts';

export const MAX_TEXT_BYTES = 5 * 2 ** 20;

export interface BodyArguments {
  body?: Json;
  form?: JsonObject;
  files?: Record<string, string | string[]>;
  body_file?: string;
}

export interface Body {
  bytes: Uint8Array;
  type: string;
  /** The type holds the boundary between the parts, so no other may replace it. */
  isMultipart?: boolean;
}

export async function bodyFrom(args: BodyArguments, agentFiles: AgentFiles): Promise<Body | undefined> {
  const { body, form, files, body_file: path } = args;
  if ([body, form ?? files, path].filter((given) => given !== undefined && given !== '').length > 1) {
    throw new Error("Give only one of 'body', 'body_file', and 'form' with 'files'.");
  }
  const read = uploader(agentFiles);
  if (path) return read(path);
  if (files) {
    const parts = new FormData();
    for (const [name, value] of pairsOf(form ?? {})) parts.append(name, value);
    for (const [name, each] of pairsOf(files)) {
      const { bytes, type } = await read(each);
      parts.append(name, new File([bytes as Uint8Array<ArrayBuffer>], basename(each), { type }));
    }
    const encoded = new Response(parts);
    return { type: encoded.headers.get('content-type')!, bytes: await encoded.bytes(), isMultipart: true };
  }
  if (form) return textBody(String(new URLSearchParams(pairsOf(form))), 'application/x-www-form-urlencoded');
  if (body === undefined || body === '') return undefined;
  if (typeof body !== 'string') return textBody(JSON.stringify(body), 'application/json');
  return textBody(body, isJson(body) ? 'application/json' : 'text/plain;charset=UTF-8');
}

function textBody(text: string, type: string): Body {
  const bytes = Buffer.from(text);
  if (bytes.length > MAX_TEXT_BYTES)
    throw new Error(`The body is over ${MAX_TEXT_BYTES} bytes. Send it as 'body_file'.`);
  return { bytes, type };
}

function uploader(files: AgentFiles): (path: string) => Promise<Body> {
  let total = 0;
  return async (path) => {
    const { kind, real, stats } = files.resolve(normalisePath(path) ?? '');
    if (kind !== 'file' || !stats) throw new Error(`There is no file '${path}'.`);
    total += stats.size;
    if (total > MAX_FILE_BYTES) throw new Error(`The files to upload are over ${MAX_FILE_BYTES} bytes.`);
    return { bytes: await readFile(real), type: mime.getType(path) ?? 'application/octet-stream' };
  };
}

/** The fields of a form or query. A list repeats its name, and an object is spelled `name[key]`. */
export function pairsOf(fields: JsonObject): [string, string][] {
  const pairs = (name: string, value: Json): [string, string][] => {
    if (Array.isArray(value)) return value.flatMap((item, at) => pairs(isObject(item) ? `${name}[${at}]` : name, item));
    if (isObject(value)) return Object.entries(value).flatMap(([key, member]) => pairs(`${name}[${key}]`, member));
    return value === null ? [] : [[name, String(value)]];
  };
  return Object.entries(fields).flatMap(([name, value]) => pairs(name, value));
}

export function isJson(text: string): boolean {
  return typeof orNothing(() => JSON.parse(text)) === 'object';
}
