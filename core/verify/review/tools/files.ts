import { type Dirent, readdirSync } from 'node:fs';
import { join, posix, relative, sep } from 'node:path';
import type { Lines } from '#core/adapters/tools/files/lines.ts';
import { scan } from '#core/adapters/tools/files/scanner.ts';
import { ignoring } from '#core/domain/basics/errors.ts';
import type { Core } from '#core/workspace/core.ts';
import type { Artifact, Project } from '../../declarations/model.ts';
import { SESSIONS_FOLDER } from '../../project/ignore-rules.ts';
import { resolveInput, workingDirectory } from '../../project/scope.ts';
import { readImage } from './image.ts';
import { bounded, jsonOutput, KIB, MIB, TEXT_BYTES, textOutput, toolError, type ToolOutput } from './output.ts';
import { sectionOf } from './section.ts';

type Artifacts = Pick<Project, 'root' | 'artifacts'>;

const MAX_ENTRIES = 10_000;

interface Grep {
  pattern: string;
  path?: string;
  glob?: string;
  caseInsensitive?: boolean;
  maxResults?: number;
}

/** One Artifact's files and its children's, by logical path, as the built-in tools show them. */
export class ArtifactFiles {
  readonly #core: Core;
  readonly #project: Artifacts;
  readonly #owner: Artifact;
  readonly #signal: AbortSignal;
  /** No fingerprint covers the workflow sessions, so no verdict may rest on them. */
  readonly #hidden: string;

  constructor(core: Core, project: Artifacts, owner: Artifact, signal: AbortSignal) {
    this.#core = core;
    this.#project = project;
    this.#owner = owner;
    this.#signal = signal;
    this.#hidden = join(project.root, SESSIONS_FOLDER);
  }

  async read(path: string, offset = 1, limit = 80): Promise<ToolOutput> {
    const { text, isCut, hasMore, total } = await this.#lines(path, TEXT_BYTES, offset - 1, limit);
    const texts = text.match(isCut ? /[^\r\n]*(?:\r?\n|\r(?!$))/gy : /[^\r\n]*(?:\r\n?|\n)|[^\r\n]+/g) ?? [];
    if (isCut && texts.length === 0) throw toolError(`Line ${offset} is longer than 64 KiB.`);
    return jsonOutput({
      artifactId: this.#owner.name,
      resolvedArtifactId: this.#file(path).artifact.name,
      path,
      lines: texts.map((line, index) => ({ number: offset + index, text: line })),
      startLine: offset,
      endLine: texts.length > 0 ? offset + texts.length - 1 : null,
      lineCount: texts.length,
      ...(!hasMore && { totalLines: total }),
      truncated: hasMore,
      nextOffset: hasMore ? offset + texts.length : null,
    });
  }

  /** The start of a file, as plain text. */
  async text(path: string): Promise<ToolOutput> {
    const { text, isCut } = await this.#lines(path, TEXT_BYTES);
    return textOutput(bounded(text, isCut));
  }

  async section(path: string, heading: string): Promise<ToolOutput> {
    const { text, isCut } = await this.#lines(path, 8 * MIB);
    if (isCut) throw toolError(`"${path}" is larger than 8 MiB.`);
    return textOutput(sectionOf(text, heading));
  }

  async image(path: string): Promise<ToolOutput> {
    return { content: [await readImage(this.#file(path).absolute)] };
  }

  list(path = '', offset = 0, limit = 200): ToolOutput {
    const all = this.#entries(path).sort((a, b) => (a.name < b.name ? -1 : 1));
    const entries = all
      .slice(offset, offset + limit)
      .map((entry) => ({ ...entry, path: posix.join(path, entry.name) }));
    const truncated = offset + limit < all.length;
    const nextOffset = truncated ? offset + limit : null;
    return jsonOutput({ artifactId: this.#owner.name, path, entries, totalEntries: all.length, truncated, nextOffset });
  }

  async glob(path = '', pattern: string): Promise<ToolOutput> {
    const { files, isCut } = await this.#walk(path, pattern);
    const shown = firstOf(
      files.map((file) => file.path),
      200,
    );
    return jsonOutput({ path, files: shown, truncated: isCut || shown.length < files.length });
  }

  async grep({ pattern, path = '', glob = '*', caseInsensitive = false, maxResults = 200 }: Grep): Promise<ToolOutput> {
    // As in ripgrep, a filter with no slash in it applies at every depth.
    const { files, isCut } = await this.#walk(path, glob.includes('/') ? glob : `**/${glob}`);
    const regex = { ignoresCase: caseInsensitive };
    const search = { files, needle: pattern, regex, keep: 'all', max: maxResults + 1 } as const;
    const hits = await scan(this.#core, 'search', search, this.#signal);
    const all = hits.flatMap((hit) => hit.matches.map(({ line, text }) => ({ path: hit.path, line, text })));
    const matches = firstOf(all, maxResults);
    const notUtf8 = hits
      .filter((hit) => hit.problem)
      .map((hit) => hit.path)
      .slice(0, 20);
    return jsonOutput({
      path,
      matches,
      truncated: isCut || matches.length < all.length,
      ...(notUtf8.length > 0 && { notUtf8 }),
    });
  }

  async #lines(path: string, maxBytes: number, offset = 0, limit = Infinity): Promise<Lines> {
    const range = { real: this.#file(path).absolute, offset, limit, maxBytes, needsTotal: false };
    const lines = await scan(this.#core, 'readLines', range, this.#signal).catch(ignoring(['not-text']));
    if (!lines) throw toolError('The file is not UTF-8 text.');
    return lines;
  }

  async #walk(from: string, pattern: string): Promise<{ files: { path: string; real: string }[]; isCut: boolean }> {
    const isFile = this.#find(from).type === 'file' || this.#owner.kind === 'file';
    const path =
      this.#owner.kind === 'file' ? posix.basename(this.#owner.path) : posix.join(from, '.').replace(/^\.$|\/$/, '');
    const folder = workingDirectory(this.#project, this.#owner);
    const base = isFile ? path.replace(/[^/]*$/, '') : path && `${path}/`;
    const shadowed = [relative(folder, this.#hidden).replaceAll(sep, '/')];
    const walk = {
      path,
      real: join(folder, path),
      isFile,
      shadowed,
      pattern: pattern.replace(/^\.\//, ''),
      base,
      upTo: MAX_ENTRIES,
    };
    const { paths, isCut } = await scan(this.#core, 'walk', walk, this.#signal);
    const found = paths === '' ? [] : paths.split('\0').sort();
    return { files: found.map((file) => ({ path: file, real: join(folder, file) })), isCut };
  }

  #entries(path: string): { name: string; kind: string }[] {
    const found = this.#find(path);
    if (this.#owner.kind === 'file' && found.path === '')
      return [{ name: posix.basename(this.#owner.path), kind: 'file' }];
    if (found.type !== 'directory') throw toolError(`"${path}" is a file, not a folder.`);
    const entries = readdirSync(found.absolute, { withFileTypes: true });
    if (entries.length > MAX_ENTRIES) throw toolError(`The folder "${path || '.'}" has more than 10,000 entries.`);
    return entries
      .filter(({ name }) => join(found.absolute, name) !== this.#hidden)
      .map((entry) => ({ name: entry.name, kind: kindOf(entry) }));
  }

  #file(path: string): ReturnType<typeof resolveInput> {
    const found = this.#find(path);
    if (found.type !== 'file') throw toolError(`"${path || '.'}" is a folder, not a file.`);
    return found;
  }

  #find(path: string): ReturnType<typeof resolveInput> {
    if (this.#owner.kind === 'graph') throw toolError('The graph Artifact has no files.');
    const found = resolveInput(this.#project, this.#owner, path);
    if ((found.absolute + sep).startsWith(this.#hidden + sep)) {
      throw toolError(`"${SESSIONS_FOLDER}" holds workflow sessions, which are no part of any Artifact.`);
    }
    return found;
  }
}

/** As many items as fit in a result, up to `limit`. */
function firstOf<T>(items: T[], limit: number): T[] {
  let room = 504 * KIB;
  return items.slice(0, limit).filter((item) => (room -= Buffer.byteLength(JSON.stringify(item)) + 1) >= 0);
}

function kindOf(entry: Dirent): string {
  return entry.isFile() ? 'file' : entry.isDirectory() ? 'directory' : entry.isSymbolicLink() ? 'symlink' : 'other';
}
