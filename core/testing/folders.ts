import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, onTestFinished } from 'vitest';
import { createCore } from '#core/features/hosting/create-core.ts';
import { callerOf } from '../api/dispatcher.ts';

const made = [];

// Last of all, since Windows keeps a folder for as long as a file in it is open, or a process works in it.
afterAll(() => Promise.all(made.splice(0).map((root) => rm(root, { recursive: true, force: true, maxRetries: 3 }))));

export function writeFiles(root, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
}

/** A folder holding `files`, removed after the file's tests. Its name has a space and a non-Latin letter, as users' do. */
export function tempFolder(files = {}) {
  const root = realpathSync.native(mkdtempSync(join(tmpdir(), 'signalbox ж-')));
  made.push(root);
  writeFiles(root, files);
  return root;
}

/** A core with its own state directory and nothing of the machine's environment but `PATH`, open on `root`. */
export function openFolder(root, { env = {}, host = {} } = {}) {
  const core = createCore(
    { kind: 'cli', trusts: () => true, ...host },
    { PATH: process.env.PATH, SIGNALBOX_HOME: tempFolder(), SIGNALBOX_KEYCHAIN: 'off', ...env },
  );
  onTestFinished(() => core.close());
  return { root, core, workspace: core.open(root), call: callerOf(core) };
}

export function tempWorkspace(files = {}, options = {}) {
  return openFolder(tempFolder(files), options);
}
