import * as z from 'zod';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { parseArguments } from '../arguments.ts';
import type { FileToolResult } from '../tool.ts';
import { fileError } from './agent-files.ts';
import { hasBinaryExtension } from './binary.ts';
import { count, type FileToolContext, formatSize, locateFile, MAX_RESULT_CHARS } from './context.ts';
import { type Lines, readLines } from './lines.ts';
import { scan } from './scanner.ts';

const DEFAULT_LINES = 100;
const ROW_CHARS = 5000;
const MAX_SCRIPT_BYTES = 64 * 2 ** 20;
/** A larger file is read in a worker. */
const MAX_INLINE_BYTES = 2 * 2 ** 20;

export async function readFile(args: JsonObject, context: FileToolContext): Promise<FileToolResult> {
  const { files, forScript } = context;
  const { file_path: path, offset, limit } = parseArguments('read_file', readArguments, args);
  const { real, size } = locateFile(files, path, 'read');
  const range = {
    file: real,
    offset,
    limit: limit ?? (forScript ? Infinity : DEFAULT_LINES),
    // No character takes more than three bytes for each of its code units.
    maxBytes: forScript ? MAX_SCRIPT_BYTES : 3 * MAX_RESULT_CHARS + 3,
    needsTotal: !forScript,
  };
  if (hasBinaryExtension(real)) throw await binaryError(path, size);
  const lines =
    size > MAX_INLINE_BYTES ? await scan(files.workspace.core, 'readLines', range, context.signal) : readLines(range);
  if (!lines) throw await binaryError(path, size);

  if (forScript) {
    // Thrown, since a script would take an error text for the file's content.
    if (!lines.isCut) return { text: lines.text };
    const most = formatSize(MAX_SCRIPT_BYTES);
    throw new SignalboxError('too-large', `'${path}' is over ${most}. Read it in parts, with offset and limit.`);
  }
  if (offset === 0 && lines.text === '') return { text: 'System reminder: File exists but has empty contents' };
  if (offset >= lines.total) throw fileError(`Offset ${offset} is past the end of '${path}' (${lines.total} lines).`);
  return { text: numbered(lines, offset) };
}

const readArguments = z.object({
  file_path: z.string(),
  offset: count.default(0),
  limit: count.refine((lines) => lines > 0, 'expected at least 1').optional(),
});

async function binaryError(path: string, size: number): Promise<Error> {
  const { default: mime } = await import('mime');
  const type = (hasBinaryExtension(path) && mime.getType(path)) || 'application/octet-stream';
  return fileError(
    `'${path}' is a binary file (${type}, ${formatSize(size)}) and was not read; read_file returns text files only.`,
  );
}

/** As many whole lines as fit in a result. Only a first line that is too long by itself is cut. */
function numbered({ text, total }: Lines, offset: number): string {
  const shown: string[] = [];
  let room = MAX_RESULT_CHARS;
  for (const line of text.replace(/\r?\n$/, '').split(/\r?\n/)) {
    const number = offset + shown.length + 1;
    const rows = rowsOf(line, number);
    if (rows.length > room) {
      if (shown.length === 0) shown.push(`${rows.slice(0, room)}\n[Line ${number} is too long to show in full.]`);
      break;
    }
    shown.push(rows);
    room -= rows.length + 1;
  }
  const body = shown.join('\n').toWellFormed();
  if (shown.length === total) return body;
  const next = offset + shown.length;
  return `${body}\n\n[Read ${shown.length} lines (lines ${offset + 1}-${next} of ${total} total). ${total - next} lines remaining from offset ${next}.]`;
}

function rowsOf(line: string, number: number): string {
  const parts = line.length > ROW_CHARS ? (line.match(new RegExp(`.{1,${ROW_CHARS}}`, 'gsu')) ?? []) : [line];
  return parts
    .map((part, index) => `${(index === 0 ? `${number}` : `${number}.${index}`).padStart(6)}\t${part}`)
    .join('\n');
}
