import { readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, relative } from 'node:path';
import { brotliCompressSync, brotliDecompressSync } from 'node:zlib';
import { STORES } from '#core/adapters/stores.ts';
import type { Environment } from '#core/platform/environment.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { openStore } from '#core/workspace/stores.ts';

/** What is made again when it is missing, or ties a folder to its place and its machine. */
const LEFT_OUT = /^state\/(bin|journals|logs|last-valid|serve\.key)|\/owners\/|place\.json$/;

/** A folder's files as one, whose bytes no checkout changes. */
export function packedFolder(folder: string): Buffer {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => relative(folder, join(parentPath, name)).replaceAll('\\', '/'))
    .filter((path) => !LEFT_OUT.test(path))
    .map((path) => [path, readFileSync(join(folder, path), 'latin1')]);
  return brotliCompressSync(JSON.stringify(files));
}

export function filesIn(packed: Buffer): Record<string, Buffer> {
  const files: [path: string, content: string][] = JSON.parse(brotliDecompressSync(packed).toString());
  return Object.fromEntries(files.map(([path, content]) => [path, Buffer.from(content, 'latin1')]));
}

/** How many rows each table has, by store. */
export async function rowCounts(workspace: Workspace): Promise<Record<string, Record<string, number>>> {
  const counts: Record<string, Record<string, number>> = {};
  for (const [scope, formats] of [
    [workspace, STORES.workspace],
    [workspace.core, STORES.core],
  ] as const) {
    for (const format of formats) {
      const store = openStore(scope, format);
      for (const table of format.tables)
        (counts[format.name] ??= {})[table] = (await store.all(`SELECT 1 FROM ${table}`)).length;
    }
  }
  return counts;
}

/** Stands in for the system's keychain in a core with `env`, so that a fixture can hold the key to what it sealed. */
export function keychainOf(vaults: Record<string, string>): { env: Environment } & Disposable {
  const keyring: { Entry: unknown } = createRequire(import.meta.url)('@napi-rs/keyring');
  const { Entry } = keyring;
  keyring.Entry = function (_service: string, vault: string): object {
    return { getPassword: () => vaults[vault] ?? null, setPassword: (key: string) => (vaults[vault] = key) };
  };
  return {
    env: { SIGNALBOX_KEYCHAIN: '', DBUS_SESSION_BUS_ADDRESS: 'unused' },
    [Symbol.dispose]: () => void (keyring.Entry = Entry),
  };
}
