import { type Dirent, readdirSync, statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join, posix, sep } from 'node:path';
import { readRange } from '#core/platform/process/output.ts';
import type { Artifact, Project } from '../../declarations/model.ts';
import { SESSIONS_FOLDER } from '../../project/ignore-rules.ts';
import { resolveInput, workingDirectory } from '../../project/scope.ts';
import { readImage } from './image.ts';
import { bounded, jsonOutput, MIB, TEXT_BYTES, textOutput, toolError, type ToolOutput } from './output.ts';
import { readLines, requireText } from './read.ts';
import { type Search, searchFiles } from './search.ts';
import { sectionOf } from './section.ts';

type Artifacts = Pick<Project, 'root' | 'artifacts'>;

/** One Artifact's files and its children's, by logical path, as the built-in tools show them. */
export class ArtifactFiles {
  readonly #project: Artifacts;
  readonly #owner: Artifact;
  readonly #signal: AbortSignal;
  /** No fingerprint covers the workflow sessions, so no verdict may rest on them. */
  readonly #hidden: string;

  constructor(project: Artifacts, owner: Artifact, signal: AbortSignal) {
    this.#project = project;
    this.#owner = owner;
    this.#signal = signal;
    this.#hidden = join(project.root, SESSIONS_FOLDER);
  }

  async read(path: string, offset = 1, limit = 80): Promise<ToolOutput> {
    const { absolute, artifact } = this.#file(path);
    const page = await readLines(absolute, offset, limit, this.#signal);
    return jsonOutput({ artifactId: this.#owner.name, resolvedArtifactId: artifact.name, path, ...page });
  }

  /** The start of a file, as plain text. */
  text(path: string): ToolOutput {
    const { bytes, size } = readRange(this.#file(path).absolute, 0, TEXT_BYTES + 4);
    // A cut may fall inside a character, so it goes before the last one.
    const end = size > bytes.length ? bytes.findLastIndex((byte) => byte >> 6 !== 0b10) : size;
    return textOutput(bounded(requireText(bytes.subarray(0, end)), end < size));
  }

  async section(path: string, heading: string): Promise<ToolOutput> {
    const { absolute } = this.#file(path);
    if (statSync(absolute).size > 8 * MIB) throw toolError(`"${path}" is larger than 8 MiB.`);
    return textOutput(sectionOf(requireText(await readFile(absolute)), heading));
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

  async search(path = '', query: Pick<Search, 'glob' | 'grep'>): Promise<ToolOutput> {
    this.#find(path);
    const start = this.#owner.kind === 'file' ? posix.basename(this.#owner.path) : path || '.';
    const folder = workingDirectory(this.#project, this.#owner);
    const found = await searchFiles({ ...query, folder, path: start, hidden: this.#hidden }, this.#signal);
    return jsonOutput({ path, ...found });
  }

  #entries(path: string): { name: string; kind: string }[] {
    const found = this.#find(path);
    if (this.#owner.kind === 'file' && found.path === '')
      return [{ name: posix.basename(this.#owner.path), kind: 'file' }];
    if (found.type !== 'directory') throw toolError(`"${path}" is a file, not a folder.`);
    const entries = readdirSync(found.absolute, { withFileTypes: true });
    if (entries.length > 10_000) throw toolError(`The folder "${path || '.'}" has more than 10,000 entries.`);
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

function kindOf(entry: Dirent): string {
  return entry.isFile() ? 'file' : entry.isDirectory() ? 'directory' : entry.isSymbolicLink() ? 'symlink' : 'other';
}
