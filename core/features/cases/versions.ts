import { statSync } from 'node:fs';
import { join } from 'node:path';
import { specHash } from '#core/domain/workflow/hash.ts';
import { recordingFile, recordingNames } from '#core/engine/session/recordings.ts';
import { sourcesOf } from '#core/engine/session/sources.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import { findWorkflow } from '#core/workspace/catalog/workflows.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { type CaseFile, recordingNameOf } from './files.ts';

/** Gives each case a text that changes with its file, its recording, and the workflow's rules, scripts and prompts. */
export function versionsOf(workspace: Workspace, slug: string): (found: Pick<CaseFile, 'id' | 'file'>) => string {
  const workflow = findWorkflow(workspace, slug)?.workflow;
  // The hash stands in for the YAML, in which dragging a state is an edit.
  const shared = workflow && sha256(JSON.stringify(sourcesOf(workspace, workflow, specHash(workflow, sha256)).files));
  const recordings = recordingNames(workspace, slug);
  const stamp = (file: string): unknown => statSync(join(workspace.root, file), { throwIfNoEntry: false })?.mtimeMs;
  return ({ id, file }) => {
    const own = stamp(recordingFile(slug, id));
    return JSON.stringify([
      shared,
      stamp(file),
      own ?? stamp(recordingFile(slug, recordingNameOf(id, recordings) ?? id)),
    ]);
  };
}
