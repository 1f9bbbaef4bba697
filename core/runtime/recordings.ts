import { globSync } from 'node:fs';
import { join, sep } from 'node:path';
import type { Workspace } from '../core.ts';
import { readBlob } from '../journal/blobs.ts';
import { SignalboxError } from '../pure/errors.ts';
import { didYouMean } from '../pure/suggest.ts';
import { service } from '../scope.ts';
import { parseRecording, type Recording } from '../session/recording.ts';
import { readTextIfPresent } from '../storage/files.ts';
import { workflowFile } from '../workflow/spec.ts';
import type { Run } from './run.ts';

const SUFFIX = '.recording.yaml';

/** The workspace-relative path of a recording. Its name, like a case's id, is its path below `tests/`. */
export function recordingFile(workflow: string, name: string): string {
  return workflowFile(workflow, `tests/${name}${SUFFIX}`);
}

export function recordingNames(workspace: Workspace, workflow: string): string[] {
  const files = globSync(`**/*${SUFFIX}`, { cwd: join(workspace.root, workflowFile(workflow, 'tests')) });
  return files.map((file) => file.slice(0, -SUFFIX.length).replaceAll(sep, '/')).sort();
}

export function readRecording(
  workspace: Workspace,
  workflow: string,
  name: string,
): { text: string; recording: Recording } {
  const file = recordingFile(workflow, name);
  const isInTests = !`${workflow}/${name}`.split(/[/\\]/).includes('..');
  const text = isInTests ? readTextIfPresent(join(workspace.root, file)) : undefined;
  if (text === undefined) {
    const hint = didYouMean(name, recordingNames(workspace, workflow));
    throw new SignalboxError('no-recording', `There is no recording at ${file}.${hint}`);
  }
  return { text, recording: parsed(workspace, text, file) };
}

const lastParsedOf = service((_workspace: Workspace): { text?: string; recording?: Recording } => ({}));

/** A session reads its recording when it starts, and again after each park. */
function parsed(workspace: Workspace, text: string, file: string): Recording {
  const last = lastParsedOf(workspace);
  const recording = (last.text === text && last.recording) || parseRecording(text, file);
  Object.assign(last, { text, recording });
  return recording;
}

const playedOf = service(({ workspace, session: { replies } }: Run): { recording?: Recording } =>
  replies.kind === 'recording'
    ? { recording: parsed(workspace, readBlob(workspace, replies.hash).toString(), replies.name) }
    : {},
);

/** The recording that a session plays, as it was when the session began. */
export function recordingOf(run: Run): Recording | undefined {
  return playedOf(run.root).recording;
}
