import { isUtf8 } from 'node:buffer';
import { readFile } from 'node:fs/promises';
import * as z from 'zod';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { parseArguments } from '../arguments.ts';
import type { FileChange, FileToolResult } from '../tool.ts';
import { type AgentFiles, fileError, type Location } from './agent-files.ts';
import { hasBinaryExtension } from './binary.ts';
import { type FileToolContext, flag, formatSize, locate, locateFile } from './context.ts';
import { realPathOf } from './protection.ts';

const MAX_FILE_BYTES = 100 * 2 ** 20;
const MAX_EDIT_BYTES = 10 * 2 ** 20;

const writeArguments = z.object({ file_path: z.string(), content: z.string() });
const editArguments = z.object({
  file_path: z.string(),
  old_string: z.string().min(1, 'expected the text to replace; write_file writes a whole file'),
  new_string: z.string(),
  replace_all: flag,
});
const transferArguments = z.object({ source: z.string(), destination: z.string(), overwrite: flag });
const removeArguments = z.object({ file_path: z.string() });

export function writeFile(args: JsonObject, { files }: FileToolContext): FileToolResult {
  const { file_path: given, content: text } = parseArguments('write_file', writeArguments, args);
  const { path } = locateTarget(files, given);
  const isBinary = hasBinaryExtension(path);
  if (isBinary && !isBase64(text)) throw fileError(`'${given}' is a binary type, so its content must be base64.`);
  const content = Buffer.from(text, isBinary ? 'base64' : 'utf8');
  checkSize(given, content.length, MAX_FILE_BYTES);
  return { text: `Successfully wrote to '${given}'`, changes: [{ path, content }] };
}

export async function editFile(args: JsonObject, { files }: FileToolContext): Promise<FileToolResult> {
  const { file_path: given, old_string, new_string, replace_all } = parseArguments('edit_file', editArguments, args);
  const { path, real, size } = locateFile(files, given, 'write');
  checkSize(given, size, MAX_EDIT_BYTES);
  const bytes = await readFile(real);
  if (!isUtf8(bytes) || bytes.includes(0)) throw fileError(`'${given}' is not UTF-8 text, so it cannot be edited.`);
  // Unlike `decode`, this keeps a byte order mark.
  const text = bytes.toString();

  // The model is shown no carriage returns, so its text is tried in the file's own line ending first.
  const endings = text[text.indexOf('\n') - 1] === '\r' ? ['\r\n', '\n'] : ['\n', '\r\n'];
  const spellings = [...endings.map((ending) => (part: string) => part.replace(/\r?\n/g, ending)), String];
  const spell = spellings.find((candidate) => text.includes(candidate(old_string)));
  if (!spell) throw fileError(`old_string was not found in '${given}'. It must match exactly, without line numbers.`);
  const parts = text.split(spell(old_string));
  const count = parts.length - 1;
  if (count > 1 && !replace_all) {
    throw fileError(`old_string appears ${count} times in '${given}'. Add the text around it, or set replace_all.`);
  }
  checkSize(given, size + count * (new_string.length - old_string.length), MAX_FILE_BYTES);
  return {
    text: `Successfully replaced ${count} occurrence(s) in '${given}'`,
    changes: [{ path, content: Buffer.from(parts.join(spell(new_string))) }],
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
  return target;
}

function checkSize(path: string, bytes: number, maxBytes: number): void {
  if (bytes > maxBytes) throw fileError(`'${path}' is too large: ${formatSize(bytes)}, over ${formatSize(maxBytes)}.`);
}

/** Prose would decode too, into rubbish, if spaces were let through. */
function isBase64(text: string): boolean {
  return /^[\w+/\r\n-]*={0,2}\r?\n?$/.test(text);
}
