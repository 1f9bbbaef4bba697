import { statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { mountOf, normalisePath } from '#core/domain/resources/paths.ts';
import type { Mount } from '#core/domain/resources/resources.ts';
import { MAX_FILE_BYTES } from '#core/domain/session/limits.ts';
import { catalogOf } from '#core/workspace/catalog/catalog.ts';
import { loadWorkflow } from '#core/workspace/catalog/workflows.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { confine } from '#core/workspace/documents/files.ts';

interface Start {
  workflow: string;
  trigger: string;
  variables?: JsonObject;
}

/**
 * By variable, the workspace's files that a schedule gives as inputs. A session cannot reach those, so each firing
 * brings a copy. One in a mount is read where it is. Throws when a file cannot be brought.
 */
export function inputFilesOf(
  workspace: Workspace,
  { workflow, trigger, variables = {} }: Start,
  mounts: readonly Mount[],
): [variable: string, file: string][] {
  const requires = loadWorkflow(workspace, workflow).workflow.triggers.get(trigger)?.requires ?? [];
  return requires.flatMap(({ name, type }): [string, string][] => {
    const path = variables[name];
    if (type !== 'file' || typeof path !== 'string' || mountOf(mounts, normalisePath(path) ?? '')) return [];
    const file = confine(workspace, path);
    const stats = statSync(file, { throwIfNoEntry: false });
    if (stats?.isFile() && stats.size <= MAX_FILE_BYTES) return [[name, file]];
    const cause = stats?.isFile()
      ? `${path} is larger than ${MAX_FILE_BYTES / 2 ** 20} MiB`
      : `there is no file ${path} in the workspace`;
    throw new SignalboxError('invalid-variable', `The input "${name}" needs a file, but ${cause}.`);
  });
}

export async function readInputFiles(
  workspace: Workspace,
  start: Start,
): Promise<Record<string, { name: string; content: Uint8Array }>> {
  const files = inputFilesOf(workspace, start, (await catalogOf(workspace)).mounts);
  const read = files.map(
    async ([variable, file]) => [variable, { name: basename(file), content: await readFile(file) }] as const,
  );
  return Object.fromEntries(await Promise.all(read));
}
