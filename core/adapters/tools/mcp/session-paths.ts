import { lstatSync, mkdirSync, readdirSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { dirname, join, sep } from 'node:path';
import { isObject, type Json, type JsonObject } from '#core/domain/basics/json.ts';
import { normalisePath, zoneOf } from '#core/domain/resources/paths.ts';
import type { PathAccess } from '#core/domain/resources/resources.ts';
import type { PathArguments } from '#core/domain/resources/tool-names.ts';
import { MAX_FILE_BYTES } from '#core/domain/session/limits.ts';
import { stampOf } from '#core/platform/storage/files.ts';
import type { AgentFiles, Location } from '../files/agent-files.ts';
import type { FileChange, FileToolResult, ToolResult } from '../tool.ts';

/** The session's files among a call's declared paths, under the names by which a server on this machine knows them. */
export class SessionPaths {
  /** The call's arguments, with a real path in place of each of the session's. */
  readonly args: JsonObject;
  readonly lent: Location[] = [];
  readonly #files: AgentFiles;
  readonly #changing: string[] = [];
  #before = new Map<string, string | undefined>();

  constructor(files: AgentFiles, paths: PathArguments, args: JsonObject) {
    this.#files = files;
    this.args = Object.entries(paths).reduce(
      (sum, [argument, access]) => withReplaced(sum, argument, (value) => this.#realPathOf(value, access)),
      args,
    );
  }

  /** Call just before the tool. */
  prepare(): void {
    for (const { real, kind } of this.lent) mkdirSync(kind === 'folder' ? real : dirname(real), { recursive: true });
    this.#before = this.#stamps();
  }

  /** What the server changed goes to the journal, and the agent sees its own paths again. */
  async settle(result: ToolResult): Promise<FileToolResult> {
    if (this.lent.length === 0) return result;
    const { sessionFolder } = this.#files;
    const [before, after] = [this.#before, this.#stamps()];
    const changes: FileChange[] = [];
    let text = result.text;
    for (const path of new Set([...before.keys(), ...after.keys()])) {
      if (before.get(path) === after.get(path)) continue;
      const found = this.#files.find(path);
      if ((found?.stats?.size ?? 0) > MAX_FILE_BYTES) text += `\n['${path}' is too large for the session's record.]`;
      else changes.push({ path, content: found?.kind === 'file' ? await readFile(found.real) : null });
    }
    for (const prefix of [sessionFolder + sep, JSON.stringify(sessionFolder + sep).slice(1, -1)])
      text = text.replaceAll(prefix, '');
    return { ...result, text, changes };
  }

  /** Any other path keeps the meaning that the server gives it. */
  #realPathOf(value: string, access: PathAccess): string {
    const path = normalisePath(value);
    if (!path || this.#files.mountOf(path)) return value;
    if (!['scratchpad', 'offload'].includes(zoneOf(path)) && this.#files.find(path)?.kind !== 'file') return value;
    const location = this.#files.resolve(path, access);
    this.lent.push(location);
    if (access === 'write' || access === 'remove') this.#changing.push(path);
    return location.real;
  }

  #stamps(): Map<string, string | undefined> {
    const stamps = new Map<string, string | undefined>();
    const visit = (path: string): void => {
      const real = join(this.#files.sessionFolder, path);
      const stats = lstatSync(real, { throwIfNoEntry: false });
      if (stats?.isFile()) stamps.set(path, stampOf(stats));
      else if (stats?.isDirectory()) for (const name of readdirSync(real)) visit(`${path}/${name}`);
    };
    this.#changing.forEach(visit);
    return stamps;
  }
}

/** Reaches the values that `valuesOf` gives for `name`. */
function withReplaced(args: JsonObject, name: string, replace: (value: string) => string): JsonObject {
  const along = (value: Json, keys: string[]): Json => {
    const [key, ...rest] = keys;
    if (Array.isArray(value))
      return value.map((item, at) => (key === undefined || key === String(at) ? along(item, rest) : item));
    if (key === undefined) return typeof value === 'string' ? replace(value) : value;
    if (!isObject(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([own, member]) => [own, own === key || key === '*' ? along(member, rest) : member]),
    );
  };
  return along(args, Object.hasOwn(args, name) ? [name] : name.split('.')) as JsonObject;
}
