import { isUtf8 } from 'node:buffer';
import type { IncomingMessage } from 'node:http';
import { MAX_FILE_BYTES } from '#core/domain/session/limits.ts';
import { describeFailure } from '#core/platform/network/failures.ts';
import { bodyOf } from '#core/platform/network/fetch.ts';
import { readUpTo } from '#core/platform/network/read-up-to.ts';
import { type FileToolResult, toolFailure } from '../tool.ts';
import { isJson, MAX_TEXT_BYTES } from './body.ts';

const SHOWN_HEADERS = ['content-type', 'location', 'link', 'etag', 'last-modified', 'retry-after'];
const TEXT_TYPE = /^text\/|json|xml|yaml|javascript|urlencoded/i;
const BINARY_TYPE = /^(image\/(?!svg)|audio\/|video\/|font\/|application\/(pdf|g?zip|msword|vnd\.(openxml|oasis)))/i;

/** `saveTo` is a normalised path. Only a success is saved: an error page must not pass for the file. */
export async function resultOf(response: IncomingMessage, url: string, saveTo?: string): Promise<FileToolResult> {
  const { statusCode: status = 0 } = response;
  const path = status < 300 ? saveTo : undefined;
  const limit = path ? MAX_FILE_BYTES : MAX_TEXT_BYTES;
  let content: Buffer;
  try {
    content = await readUpTo(bodyOf(response), limit);
    if (content.length > limit)
      throw new Error(`it is over ${limit} bytes${path ? '' : ". Download it with 'save_to'"}`);
  } catch (error) {
    return toolFailure(`The server answered ${status}, but the body was not read: ${describeFailure(error)}.`);
  }
  const size = content.length;
  const headers = Object.fromEntries(SHOWN_HEADERS.map((name) => [name, response.headers[name]]));
  if (path) {
    return {
      text: JSON.stringify({ status, url, headers, saved_to: path, bytes: size }),
      changes: [{ path, content }],
    };
  }
  const type = response.headers['content-type'] ?? '';
  const text = textOf(content, type) ?? `[${size} bytes of binary data. Download it with 'save_to'.]`;
  // A JSON body goes in as it came, which spares parsing it exactly and writing it again.
  const body = type.includes('json') && isJson(text) ? text : JSON.stringify(text);
  const head = JSON.stringify({ status, url, headers });
  return { text: `${head.slice(0, -1)},"body":${body}}`, ...(status >= 400 && { isError: true }) };
}

function textOf(bytes: Buffer, type: string): string | undefined {
  if (bytes.length > 0 && (BINARY_TYPE.test(type) || bytes.toString('latin1', 0, 5) === '%PDF-')) return undefined;
  const declared =
    /charset="?([\w.:-]+)/i.exec(type) ?? /^<\?xml[^>]*encoding=["']([\w.-]+)/.exec(bytes.toString('latin1', 0, 100));
  const isText = declared || (!bytes.includes(0) && (TEXT_TYPE.test(type) || isUtf8(bytes)));
  try {
    return isText ? new TextDecoder(declared?.[1]).decode(bytes) : undefined;
  } catch {
    // No such character set, as in `charset=binary`.
    return isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : undefined;
  }
}
