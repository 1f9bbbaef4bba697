import { globSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { tolerating } from '#core/domain/basics/errors.ts';
import { isSealed, maskedValue, Masks } from '#core/platform/masks.ts';
import { service } from '#core/platform/scope.ts';
import { filledIn, type Secret, secretsIn, secretsInServers, secretVariablesIn } from '#core/platform/secrets.ts';
import { readText } from '#core/platform/storage/files.ts';
import { watchedFile } from '#core/platform/watched-file.ts';
import type { Workspace } from '../core.ts';
import { keysOf } from '../settings/keys.ts';
import { layersOf } from './environment.ts';

/** Every secret that a workspace is configured with now, and those that they replaced while it was open. */
class Secrets {
  readonly #workspace: Workspace;
  /** Kept here, so that an answer can still be masked after its workspace has closed. */
  readonly #layers: ReturnType<typeof layersOf>;
  readonly #lists: (() => readonly Secret[])[];
  readonly #known = new Map<string, Secret>();
  #sources: unknown[] = [];
  #masks?: Masks;

  constructor(workspace: Workspace) {
    const { root, core } = workspace;
    this.#workspace = workspace;
    this.#layers = layersOf(workspace);
    this.#lists = [
      () => keysOf(core).all(),
      watchedFile(join(root, '.mcp.json'), secretsInServers),
      watchedFile(join(root, 'signalbox.toml'), secretVariablesIn),
    ];
  }

  get all(): Secret[] {
    this.#read();
    return [...this.#known.values()];
  }

  /** The same object until there is a new secret. Getting it costs a few `stat` calls. */
  get masks(): Masks {
    this.#read();
    return (this.#masks ??= new Masks(this.#known.values(), (value) => this.#isName(value)));
  }

  /** For a credential that no file names, such as a token from a sign-in. */
  add(value: string, name = 'credential'): void {
    if (this.#known.has(`${name}=${value}`)) return;
    this.#known.set(`${name}=${value}`, { name, value });
    this.#masks = undefined;
  }

  #read(): void {
    // An unreadable file supplies no key to anything, and is reported where a key is needed.
    const layers = this.#layers.map((read) => tolerating(read));
    const lists = this.#lists.map((read) => tolerating(read));
    const sources = [...layers, ...lists];
    if (sources.every((source, index) => source === this.#sources[index])) return;
    this.#sources = sources;
    const written = lists.flatMap((list) => list ?? []);
    const found = layers.flatMap((layer = {}) => [...secretsIn(layer), ...filledIn(written, layer)]);
    for (const { name, value } of found) this.add(value, name);
  }

  /** Whether a workflow or a state is named after a value, which only looks like a secret then. */
  #isName(value: string): boolean {
    if (!/^[a-z][a-z\d]*(-[a-z\d]+)+$/.test(value)) return false;
    const { root } = this.#workspace;
    const asKey = new RegExp(String.raw`^ *["']?[\w-]*${value}[\w-]*["']?:(\s|$)`, 'm');
    return globSync('workflows/*/workflow.yaml', { cwd: root }).some(
      (file) => basename(dirname(file)).includes(value) || asKey.test(readText(join(root, file)).text ?? ''),
    );
  }
}

export const secretsOf: (workspace: Workspace) => Secrets = service((workspace: Workspace) => new Secrets(workspace));

/** A function that redacts every secret in a text, JSON included. It can be kept: it sees those that are added later. */
export function redactorOf(workspace: Workspace): (text: string) => string {
  return (text) => secretsOf(workspace).masks.redact(text);
}

/** Plain data with every secret redacted. The secrets are looked up once, and not for each text as by `redactorOf`. */
export function redacted<T>(workspace: Workspace, value: T): T {
  return maskedValue(value, secretsOf(workspace).masks.redact);
}

/** Stored data as it was before it was sealed. The secrets are looked up only if it refers to one. */
export function unsealed<T>(workspace: Workspace, value: T): T {
  let masks: Masks | undefined;
  return maskedValue(value, (text) => (isSealed(text) ? (masks ??= secretsOf(workspace).masks).unseal(text) : text));
}
