import * as z from 'zod';
import { codeOf, messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { documentFormatOf, type Section, textOfDocument, textOfSection } from '#core/domain/resources/documents.ts';
import { bytesOf, readDocument, readWith } from '../../documents/documents.ts';
import { parseArguments } from '../arguments.ts';
import type { FileToolResult } from '../tool.ts';
import { fileError } from './agent-files.ts';
import { hasBinaryExtension, isImage } from './binary.ts';
import { count, encoding, type FileToolContext, formatSize, locateFile, MAX_RESULT_CHARS, naming } from './context.ts';
import { type Lines, readLines, splitLines } from './lines.ts';
import { scan } from './scanner.ts';

const DEFAULT_LINES = 100;
const ROW_CHARS = 5000;
const MAX_SCRIPT_BYTES = 64 * 2 ** 20;
/** A larger file is read in a worker. */
const MAX_INLINE_BYTES = 2 * 2 ** 20;
const MAX_SCANS_AT_ONCE = 4;

const readArguments = z.object({
  file_path: z.string(),
  offset: count.default(0),
  column: count.default(0),
  limit: count.refine((lines) => lines > 0, 'expected at least 1').optional(),
  encoding,
});

export function readFile(args: JsonObject, context: FileToolContext): Promise<FileToolResult> {
  const asked = parseArguments('read_file', readArguments, args);
  return naming(asked.file_path, () => read(asked, context));
}

async function read(asked: z.output<typeof readArguments>, context: FileToolContext): Promise<FileToolResult> {
  const { files, forScript, signal } = context;
  const { core } = files.workspace;
  const { file_path: path, offset, column } = asked;
  const { real, size } = locateFile(files, path, 'read');
  if (isImage(real) && !forScript) {
    const picture = await readWith(core, 'picture', { bytes: await bytesOf(real) }, signal);
    return { text: `'${path}' is an image (${formatSize(size)}).`, pictures: [picture] };
  }
  const format = documentFormatOf(real);
  if (!format && hasBinaryExtension(real)) throw await binaryError(path, size);
  const sections = format && (await readDocument(core, real, format, signal));

  const scans = forScript ? [] : scannedPagesOf(sections).filter(({ line }) => line >= offset);
  const limit = asked.limit ?? (forScript ? Infinity : DEFAULT_LINES);
  const range = {
    real,
    text: sections && textOfDocument(sections),
    encoding: asked.encoding,
    offset,
    column,
    limit: Math.min(limit, (scans[MAX_SCANS_AT_ONCE]?.line ?? Infinity) - offset),
    // No character takes more than three bytes for each of its code units.
    maxBytes: forScript ? MAX_SCRIPT_BYTES : 3 * MAX_RESULT_CHARS + 6,
    needsTotal: !forScript,
  };
  const isLarge = (range.text?.length ?? size) > MAX_INLINE_BYTES;
  const lines = isLarge ? await scan(core, 'readLines', range, signal) : readLines(range);
  if (!lines) throw await binaryError(path, size);

  if (forScript) {
    // Thrown, since a script would take an error text for the file's content.
    if (!lines.isCut) return { text: lines.text };
    const most = formatSize(MAX_SCRIPT_BYTES);
    throw new SignalboxError('too-large', `'${path}' is over ${most}. Read it in parts, with offset and limit.`);
  }
  if (lines.total === 0) return { text: 'System reminder: File exists but has empty contents' };
  if (offset >= lines.total) throw fileError(`Offset ${offset} is past the end of '${path}' (${lines.total} lines).`);
  const { text, next } = numbered(lines, offset, column);
  const pages = scans.filter(({ line }) => line < next).map(({ page }) => page);
  if (pages.length === 0) return { text };
  try {
    const pictures = await readWith(core, 'pages', { bytes: await bytesOf(real), pages }, signal);
    return { text: `${text}\n\n[The images are these pages: ${pages.join(', ')}.]`, pictures };
  } catch (error) {
    if (codeOf(error) !== 'unreadable-document') throw error;
    return { text: `${text}\n\n[The scanned pages cannot be shown: the file ${messageOf(error)}]` };
  }
}

/** Each with the index of the line that holds its title. */
function scannedPagesOf(sections: Section[] = []): { page: number; line: number }[] {
  let next = 0;
  if (!sections.some(({ scannedPage }) => scannedPage)) return [];
  return sections.flatMap((section) => {
    const line = next;
    next += textOfSection(section).split('\n').length - 1;
    return section.scannedPage ? { page: section.scannedPage, line } : [];
  });
}

async function binaryError(path: string, size: number): Promise<Error> {
  const { default: mime } = await import('mime');
  const isKnown = hasBinaryExtension(path);
  const type = (isKnown && mime.getType(path)) || 'application/octet-stream';
  const advice = isKnown ? '' : ' If it is UTF-16 text with no byte order mark, pass encoding "utf-16le".';
  return fileError(`'${path}' is a binary file (${type}, ${formatSize(size)}) and was not read.${advice}`);
}

/** As many whole lines as fit in a result. A first line that is too long by itself is given in parts. */
function numbered({ text, total }: Lines, offset: number, column: number): { text: string; next: number } {
  const shown: string[] = [];
  let room = MAX_RESULT_CHARS;
  for (const line of splitLines(text)) {
    const number = offset + shown.length + 1;
    const rows = rowsOf(line, number);
    if (rows.length > room && shown.length > 0) break;
    if (rows.length > room) {
      const part = line.slice(0, 15 * ROW_CHARS).replace(/\p{Cs}$/u, '');
      const rest = `[Line ${number} goes on. Continue with offset ${offset} and column ${column + Buffer.byteLength(part)}.]`;
      return { text: `${rowsOf(part, number)}\n\n${rest}`, next: number };
    }
    shown.push(rows);
    room -= rows.length + 1;
  }
  const body = shown.join('\n');
  const next = offset + shown.length;
  if (shown.length === total) return { text: body, next };
  const rest = `[Read ${shown.length} lines (lines ${offset + 1}-${next} of ${total} total). ${total - next} lines remaining from offset ${next}.]`;
  return { text: `${body}\n\n${rest}`, next };
}

function rowsOf(line: string, number: number): string {
  const parts = line.length > ROW_CHARS ? (line.match(new RegExp(`.{1,${ROW_CHARS}}`, 'gsu')) ?? []) : [line];
  return parts
    .map((part, index) => `${(index === 0 ? `${number}` : `${number}.${index}`).padStart(6)}\t${part}`)
    .join('\n');
}
