import { statSync } from 'node:fs';
import { join } from 'node:path';
import { specHash } from '#core/domain/workflow/hash.ts';
import { recordingFile, recordingNames } from '#core/engine/session/recordings.ts';
import { sourcesOf } from '#core/engine/session/sources.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import { findWorkflow } from '#core/workspace/catalog/workflows.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { type LoadedCase, recordingNameOf } from './files.ts';

/** A text that changes with the workflow's rules, scripts and prompts. */
export function versionOf(workspace: Workspace, slug: string): string {
  const workflow = findWorkflow(workspace, slug)?.workflow;
  // The hash stands in for the YAML, in which dragging a state is an edit.
  return workflow ? sha256(JSON.stringify(sourcesOf(workspace, workflow, specHash(workflow, sha256)).files)) : '';
}

/** Gives each case a text that changes with its file, its dataset, its recording, and the workflow's version. */
export function stampsOf(
  workspace: Workspace,
  slug: string,
): (found: Pick<LoadedCase, 'id' | 'file' | 'dataset'>) => string {
  const shared = versionOf(workspace, slug);
  const recordings = recordingNames(workspace, slug);
  const stamp = (file: string): unknown => statSync(join(workspace.root, file), { throwIfNoEntry: false })?.mtimeMs;
  return ({ id, file, dataset }) => {
    const own = stamp(recordingFile(slug, id));
    return JSON.stringify([
      shared,
      stamp(file),
      dataset && stamp(dataset),
      own ?? stamp(recordingFile(slug, recordingNameOf(id, recordings) ?? id)),
    ]);
  };
}
