import { readFile } from 'node:fs/promises';
import * as z from 'zod';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { decodeText, encodingOf } from '#core/domain/basics/text.ts';
import { parseArguments } from '../arguments.ts';
import type { FileChange, FileToolResult } from '../tool.ts';
import { type AgentFiles, fileError, type Location } from './agent-files.ts';
import { hasBinaryExtension } from './binary.ts';
import { encoding, type FileToolContext, flag, formatSize, locate, locateFile, naming } from './context.ts';
import { checkNewName } from './names.ts';
import { realPathOf } from './protection.ts';
import { partsAround, replaceIn } from './replace.ts';

const MAX_FILE_BYTES = 100 * 2 ** 20;
const MAX_EDIT_BYTES = 10 * 2 ** 20;

const writeArguments = z.object({ file_path: z.string(), content: z.string(), encoding });
const editArguments = z.object({
  file_path: z.string(),
  old_string: z.string().min(1, 'expected the text to replace; write_file writes a whole file'),
  new_string: z.string(),
  replace_all: flag,
  encoding,
});
const transferArguments = z.object({ source: z.string(), destination: z.string(), overwrite: flag });
const removeArguments = z.object({ file_path: z.string() });

export async function writeFile(args: JsonObject, { files }: FileToolContext): Promise<FileToolResult> {
  const {
    file_path: given,
    content: text,
    encoding: label = 'utf-8',
  } = parseArguments('write_file', writeArguments, args);
  const { path } = locateTarget(files, given);
  const isBinary = hasBinaryExtension(path);
  if (isBinary && !isBase64(text)) throw fileError(`'${given}' is a binary type, so its content must be base64.`);
  const content = isBinary
    ? Buffer.from(text, 'base64')
    : await encode(given, label.startsWith('utf-16') ? text.replace(/^\uFEFF?/, '\uFEFF') : text, label);
  checkSize(given, content.length, MAX_FILE_BYTES);
  return { text: `Successfully wrote to '${given}'`, changes: [{ path, content }] };
}

export async function editFile(args: JsonObject, { files }: FileToolContext): Promise<FileToolResult> {
  const {
    file_path: given,
    old_string,
    new_string,
    replace_all,
    ...asked
  } = parseArguments('edit_file', editArguments, args);
  const { path, real, size } = locateFile(files, given, 'write');
  checkSize(given, size, MAX_EDIT_BYTES);
  const bytes = await readFile(real);
  const label = encodingOf(bytes, asked.encoding);
  const text = hasBinaryExtension(path)
    ? '\0'
    : await naming(given, async () => decodeText(bytes, label, { keepsMark: true }));
  if (text.includes('\0')) throw fileError(`'${given}' is not a text file, so it cannot be edited.`);
  const parts = partsAround(text, old_string);
  if (parts.length === 1)
    throw fileError(`old_string was not found in '${given}'. It must match exactly, without line numbers.`);
  const count = parts.length - 1;
  if (count > 1 && !replace_all) {
    throw fileError(`old_string appears ${count} times in '${given}'. Add the text around it, or set replace_all.`);
  }
  checkSize(given, size + count * (new_string.length - old_string.length), MAX_FILE_BYTES);
  return {
    text: `Successfully replaced ${count} occurrence(s) in '${given}'`,
    changes: [{ path, content: await encode(given, replaceIn(text, parts, old_string, new_string), label) }],
  };
}

export async function transferFile(
  tool: 'copy_file' | 'move_file',
  args: JsonObject,
  { files }: FileToolContext,
): Promise<FileToolResult> {
  const { source, destination, overwrite } = parseArguments(tool, transferArguments, args);
  const isMove = tool === 'move_file';
  const from = locateFile(files, source, isMove ? 'remove' : 'read');
  const to = locateTarget(files, destination);
  // By real path: two mounts or two letter cases can name one file, which a move would then remove.
  if (to.stats && realPathOf(to.real) === realPathOf(from.real)) {
    throw fileError(`'${source}' and '${destination}' are the same file.`);
  }
  if (to.stats && !overwrite) throw fileError(`'${destination}' already exists. Set overwrite to replace it.`);
  checkSize(source, from.size, MAX_FILE_BYTES);
  const isTouched = files.watch([from.path, to.path]);
  const content = await readFile(from.real);
  const touched = (isMove ? [from, to] : [to]).find(({ path }) => isTouched(path));
  if (touched) throw fileError(overtaken(touched.path));
  const changes: FileChange[] = [{ path: to.path, content }];
  if (isMove) changes.push({ path: from.path, content: null });
  return {
    text: `${isMove ? 'Moved' : 'Copied'} '${source}' to '${destination}' (${formatSize(content.length)}).`,
    changes,
  };
}

export function overtaken(path: string): string {
  return `'${path}' was changed by something else during this call, and is left as it is.`;
}

export function removeFile(args: JsonObject, { files }: FileToolContext): FileToolResult {
  const { file_path: given } = parseArguments('remove_file', removeArguments, args);
  return { text: `Removed '${given}'.`, changes: [{ path: locateFile(files, given, 'remove').path, content: null }] };
}

function locateTarget(files: AgentFiles, given: string): Location {
  const target = locate(files, given, 'write');
  if (target.kind === 'folder' || given.endsWith('/')) throw fileError(`'${given}' is a folder. Name a file in it.`);
  if (!target.stats) checkNewName(files, target);
  return target;
}

/** Refuses a letter that the encoding lacks. A script that went on would think the file written. */
async function encode(path: string, text: string, label: string): Promise<Uint8Array> {
  const refuse = (char: string): never => {
    throw new SignalboxError(
      'unreadable-file',
      `'${path}' was not written: ${label} cannot hold ${JSON.stringify(char)}.`,
    );
  };
  if (!text.isWellFormed()) refuse(/\p{Cs}/u.exec(text)![0]);
  if (label === 'utf-8') return Buffer.from(text);
  const { default: iconv } = await import('iconv-lite');
  if (!iconv.encodingExists(label)) refuse(text.slice(0, 1));
  return iconv.encode(text, label, { addBOM: false, invalidCharHandler: refuse })!;
}

function checkSize(path: string, bytes: number, maxBytes: number): void {
  if (bytes > maxBytes) throw fileError(`'${path}' is too large: ${formatSize(bytes)}, over ${formatSize(maxBytes)}.`);
}

/** Prose would decode too, into rubbish, if spaces were let through. */
function isBase64(text: string): boolean {
  return /^[\w+/\r\n-]*={0,2}\r?\n?$/.test(text);
}
