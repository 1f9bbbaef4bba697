import { lstatSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';
import * as z from 'zod';
import { codeOf, messageOf } from '#core/domain/basics/errors.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { documentFormatOf, textOfDocument } from '#core/domain/resources/documents.ts';
import { pathFormIssue } from '#core/domain/resources/paths.ts';
import { readDocument } from '../../documents/documents.ts';
import { parseArguments } from '../arguments.ts';
import type { FileToolResult } from '../tool.ts';
import type { Location } from './agent-files.ts';
import { count, encoding, isContentError, type FileToolContext, locate, MAX_RESULT_CHARS } from './context.ts';
import type { Source } from './lines.ts';
import { isSecretEntry, secretsOf } from './protection.ts';
import { scan } from './scanner.ts';
import type { Walk } from './scans.ts';

/** How many paths are judged between two turns of the event loop. */
const BATCH = 1000;
const MAX_MATCHES = 100_000;
const MAX_NOTES = 3;

const globPattern = z.string().max(1000);
const lsArguments = z.object({ path: z.string().default('/') });
const globArguments = lsArguments.extend({ pattern: globPattern.min(1) });
const grepArguments = lsArguments.extend({
  pattern: z.string().regex(/^.+$/, 'expected one line of text'),
  glob: globPattern.optional(),
  max_count: count.refine((max) => max > 0 && max <= MAX_MATCHES, `expected 1 to ${MAX_MATCHES}`).default(1000),
  encoding,
  output_mode: z.enum(['content', 'files_with_matches', 'count']).default('content'),
});

export async function ls(args: JsonObject, context: FileToolContext): Promise<FileToolResult> {
  const { path } = parseArguments('ls', lsArguments, args);
  const { files, isVisible } = context;
  const start = locate(files, path, 'list');
  const none = `No files found in ${path}`;
  if (start.kind === 'file')
    return { text: isVisible(start.path) ? `/${start.path} (${start.stats?.size} bytes)` : none };

  const prefix = start.path === '' ? '' : `${start.path}/`;
  const mounted = files.mountsBelow(start.path).filter(({ name, kind }) => isVisible(name, kind) && files.find(name));
  const implied = new Set(mounted.map(({ name }) => name.slice(prefix.length).replace(/\/.*/, '')));
  if (start.path === '') implied.add('scratchpad');
  const stored = start.stats ? await readdir(start.real) : [];
  const secrets = start.mount && secretsOf(files.workspace);
  const output = new Output(context);
  for (const [index, name] of [...new Set([...implied, ...stored])].sort().entries()) {
    if (index % BATCH === BATCH - 1) await breathe();
    const child = prefix + name;
    const real = join(start.real, name);
    let size: number | undefined;
    if (implied.has(name)) {
      const location = files.find(child);
      if (location?.kind === 'file') size = location.stats?.size;
    } else {
      if (files.mountOf(child) !== start.mount || (secrets && isSecretEntry(secrets, real, name))) continue;
      const stats = lstatSync(real, { throwIfNoEntry: false });
      if (stats?.isFile()) size = stats.size;
      else if (!stats?.isDirectory()) continue;
    }
    if (!isVisible(child, size === undefined ? 'folder' : 'file')) continue;
    const issue = pathFormIssue(name);
    const warning = issue ? ` [cannot be opened until it is renamed: its path ${issue}]` : '';
    if (!output.add(`/${child} (${size === undefined ? 'directory' : `${size} bytes`})${warning}`)) break;
  }
  return output.result(none);
}

export async function glob(args: JsonObject, context: FileToolContext): Promise<FileToolResult> {
  const { pattern, path } = parseArguments('glob', globArguments, args);
  const output = new Output(context);
  for await (const batch of filesMatching(locate(context.files, path, 'search'), pattern, context)) {
    if (!batch.every((file) => output.add(`/${file.path}`))) break;
  }
  return output.result(`No files found matching pattern '${pattern}'`);
}

export async function grep(args: JsonObject, context: FileToolContext): Promise<FileToolResult> {
  const { pattern, path, glob: only, max_count, output_mode, ...asked } = parseArguments('grep', grepArguments, args);
  const keep = ({ content: 'all', files_with_matches: 'first', count: 'count' } as const)[output_mode];
  // A glob with no folder in it names files at any depth.
  const filter = only?.includes('/') ? only : `**/${only || '*'}`;
  const output = new Output(context);
  let room = max_count;
  search: for await (const batch of filesMatching(locate(context.files, path, 'search'), filter, context)) {
    for await (const files of withDocumentsRead(batch, output, context)) {
      // One more than there is room for, to tell a full result from a cut one.
      const search = { files, needle: pattern, encoding: asked.encoding, keep, max: room + 1 };
      for (const hit of await scan(context.files.workspace.core, 'search', search, context.signal)) {
        if (hit.problem) output.miss(hit.path, hit.problem);
        if (hit.count === 0) continue;
        const heading = `/${hit.path}${{ all: ':', first: '', count: `: ${hit.count}` }[keep]}`;
        const rows = hit.matches.map(
          ({ line, column, text }) => `  ${line}: ${column ? `[column ${column}] ` : ''}${text}`,
        );
        for (const row of [[heading, ...rows.slice(0, 1)].join('\n'), ...rows.slice(1)]) {
          if (room-- === 0) output.cut(`max_count is ${max_count}`);
          if (!output.add(row)) break search;
        }
      }
    }
  }
  return output.result(`No matches found for pattern '${pattern}'`);
}

/** The files in order, in groups of so few documents that their text is held briefly, and a full result reads no more. */
async function* withDocumentsRead(
  batch: Found[],
  output: Output,
  { files, signal }: FileToolContext,
): AsyncGenerator<Found[]> {
  const read = async (file: Found): Promise<Found | []> => {
    const format = documentFormatOf(file.path);
    if (!format) return file;
    try {
      const sections = await readDocument(files.workspace.core, file.real, format, signal);
      if (sections.some(({ scannedPage }) => scannedPage))
        output.miss(file.path, 'has scanned pages, which hold no text.');
      return { ...file, text: textOfDocument(sections) };
    } catch (error) {
      if (isContentError(error)) output.miss(file.path, messageOf(error));
      else if (!codeOf(error)?.startsWith('E')) throw error;
      return [];
    }
  };
  let documents = 0;
  const groups = Map.groupBy(batch, ({ path }) => (documents += Number(!!documentFormatOf(path))) >> 2);
  for (const group of groups.values()) yield (await Promise.all(group.map(read))).flat();
}

type Found = Source & { path: string };

/** How to find the files at or below `start` that match a glob: its own first, then those of each searchable mount. */
export function walksFrom(start: Location, given: string, { files, isVisible }: FileToolContext): Walk[] {
  const folder = start.kind === 'file' ? posix.dirname(start.path).replace(/^\.$/, '') : start.path;
  const base = folder === '' ? '' : `${folder}/`;
  const pattern = given.startsWith(`/${base}`) ? given.slice(base.length + 1) : given.replace(/^(\.?\/)+/, '');
  const mounts = files.mountsBelow(start.path).toSorted((a, b) => (a.name < b.name ? -1 : 1));
  const searched = mounts.filter(({ name, kind, searchable }) => searchable && isVisible(name, kind));
  const shadowed = mounts.map(({ name }) => name);
  return [start, ...searched.map(({ name }) => files.find(name))].flatMap((root) => {
    if (!root?.stats || pattern === '') return [];
    const { path, real, kind, mount } = root;
    return {
      path,
      real,
      isFile: kind === 'file',
      shadowed,
      secrets: mount && secretsOf(files.workspace),
      pattern,
      base,
    };
  });
}

/** The visible files that `walksFrom` finds. */
async function* filesMatching(start: Location, given: string, context: FileToolContext): AsyncGenerator<Found[]> {
  const { files, isVisible, signal } = context;
  for (const walk of walksFrom(start, given, context)) {
    const { paths: found } = await scan(files.workspace.core, 'walk', walk, signal);
    const paths = found === '' ? [] : found.split('\0');
    for (let index = 0; index < paths.length; index += BATCH) {
      const visible = paths.slice(index, index + BATCH).filter((path) => isVisible(path));
      if (visible.length > 0)
        yield visible.map((path) => ({ path, real: join(walk.real, path.slice(walk.path.length)) }));
      await breathe();
    }
  }
}

/** The lines of a result, and a last one that says so when there are more. A script gets them all. */
export class Output {
  readonly #missed: string[] = [];
  readonly #lines: string[] = [];
  #room: number;
  #isCut = false;

  constructor({ forScript }: FileToolContext) {
    this.#room = forScript ? Infinity : MAX_RESULT_CHARS;
  }

  /** Whether the line was taken. */
  add(line: string): boolean {
    this.#room -= line.length + 1;
    if (this.#room < 0) this.cut('the result is too long');
    if (!this.#isCut) this.#lines.push(line);
    return !this.#isCut;
  }

  cut(why: string): void {
    if (!this.#isCut) this.#lines.push(`[There are more, but ${why}. Narrow the search.]`);
    this.#isCut = true;
  }

  /** Notes a file that could not be searched in full. `problem` goes on from its name. */
  miss(path: string, problem: string): void {
    this.#missed.push(`[Not searched in full: '/${path}' ${problem}]`);
  }

  result(whenEmpty: string): FileToolResult {
    const notes = this.#missed.toSorted().slice(0, MAX_NOTES);
    if (this.#missed.length > MAX_NOTES) notes.push(`[Nor were ${this.#missed.length - MAX_NOTES} more files.]`);
    return { text: [this.#lines.join('\n') || whenEmpty, ...notes].join('\n') };
  }
}
