import { lstatSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';
import * as z from 'zod';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { parseArguments } from '../arguments.ts';
import type { FileToolResult } from '../tool.ts';
import type { Location } from './agent-files.ts';
import { count, type FileToolContext, locate, MAX_RESULT_CHARS } from './context.ts';
import { isSecretEntry, secretsOf } from './protection.ts';
import { scan } from './scanner.ts';

/** How many paths are judged between two turns of the event loop. */
const BATCH = 1000;
const MAX_MATCHES = 100_000;

const globPattern = z.string().max(1000);
const lsArguments = z.object({ path: z.string().default('/') });
const globArguments = lsArguments.extend({ pattern: globPattern.min(1) });
const grepArguments = lsArguments.extend({
  pattern: z.string().regex(/^.+$/, 'expected one line of text'),
  glob: globPattern.optional(),
  max_count: count.refine((max) => max > 0 && max <= MAX_MATCHES, `expected 1 to ${MAX_MATCHES}`).default(1000),
  output_mode: z.enum(['content', 'files_with_matches', 'count']).default('content'),
});

export async function ls(args: JsonObject, context: FileToolContext): Promise<FileToolResult> {
  const { path } = parseArguments('ls', lsArguments, args);
  const { files, isVisible } = context;
  const start = locate(files, path, 'list');
  if (start.kind === 'file') return { text: `/${start.path} (${start.stats?.size} bytes)` };

  const prefix = start.path === '' ? '' : `${start.path}/`;
  const mounted = files.mountsBelow(start.path).filter(({ name }) => isVisible(name) && files.find(name));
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
    if (isVisible(child) && !output.add(`/${child} (${size === undefined ? 'directory' : `${size} bytes`})`)) break;
  }
  return output.result(`No files found in ${path}`);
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
  const { pattern, path, glob: only, max_count, output_mode } = parseArguments('grep', grepArguments, args);
  const keep = ({ content: 'all', files_with_matches: 'first', count: 'count' } as const)[output_mode];
  // A glob with no folder in it names files at any depth.
  const filter = only?.includes('/') ? only : `**/${only || '*'}`;
  const output = new Output(context);
  let room = max_count;
  search: for await (const files of filesMatching(locate(context.files, path, 'search'), filter, context)) {
    // One more than there is room for, to tell a full result from a cut one.
    const search = { files, needle: pattern, keep, max: room + 1 };
    for (const hit of await scan(context.files.workspace.core, 'search', search, context.signal)) {
      const heading = `/${hit.path}${{ all: ':', first: '', count: `: ${hit.count}` }[keep]}`;
      const rows = hit.matches.map(({ line, text }) => `  ${line}: ${text}`);
      for (const row of [[heading, ...rows.slice(0, 1)].join('\n'), ...rows.slice(1)]) {
        if (room-- === 0) output.cut(`max_count is ${max_count}`);
        if (!output.add(row)) break search;
      }
    }
  }
  return output.result(`No matches found for pattern '${pattern}'`);
}

/** The visible files at or below `start` that match a glob: its own first, then those of each searchable mount. */
async function* filesMatching(
  start: Location,
  given: string,
  context: FileToolContext,
): AsyncGenerator<{ path: string; real: string }[]> {
  const { files, isVisible } = context;
  const folder = start.kind === 'file' ? posix.dirname(start.path).replace(/^\.$/, '') : start.path;
  const base = folder === '' ? '' : `${folder}/`;
  const relative = given.startsWith(`/${base}`) ? given.slice(base.length + 1) : given.replace(/^(\.?\/)+/, '');
  const mounts = files.mountsBelow(start.path).toSorted((a, b) => (a.name < b.name ? -1 : 1));
  const searched = mounts.filter(({ name, searchable }) => searchable && isVisible(name));

  for (const root of [start, ...searched.map(({ name }) => files.find(name))]) {
    if (!root?.stats || relative === '') continue;
    const walk = {
      path: root.path,
      real: root.real,
      isFile: root.kind === 'file',
      shadowed: mounts.map(({ name }) => name),
      secrets: root.mount && secretsOf(files.workspace),
      pattern: relative,
      base,
    };
    const { paths: found } = await scan(files.workspace.core, 'walk', walk, context.signal);
    const paths = found === '' ? [] : found.split('\0');
    for (let index = 0; index < paths.length; index += BATCH) {
      const visible = paths.slice(index, index + BATCH).filter((path) => isVisible(path));
      if (visible.length > 0)
        yield visible.map((path) => ({ path, real: join(root.real, path.slice(root.path.length)) }));
      await breathe();
    }
  }
}

/** The lines of a result, and a last one that says so when there are more. A script gets them all. */
class Output {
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

  result(whenEmpty: string): FileToolResult {
    return { text: this.#lines.join('\n') || whenEmpty };
  }
}
