import { globSync } from 'node:fs';
import { join, sep } from 'node:path';
import { readBlobText } from '#core/adapters/journal/read.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { didYouMean } from '#core/domain/basics/suggest.ts';
import { parseRecording, type Recording } from '#core/domain/session/recording.ts';
import type { Session } from '#core/domain/session/session.ts';
import { workflowFile } from '#core/domain/workflow/spec.ts';
import { service } from '#core/platform/scope.ts';
import { readTextIfPresent } from '#core/platform/storage/files.ts';
import { keepingRecent } from '#core/workspace/catalog/parsed-texts.ts';
import type { Workspace } from '#core/workspace/core.ts';
import type { Runner } from './runner.ts';

const SUFFIX = '.recording.yaml';

/** The workspace-relative path of a recording. Its name, like a case's id, is its path below `tests/`. */
export function recordingFile(workflow: string, name: string): string {
  return workflowFile(workflow, `tests/${name}${SUFFIX}`);
}

export function recordingNames(workspace: Workspace, workflow: string): string[] {
  const files = globSync(`**/*${SUFFIX}`, { cwd: join(workspace.root, workflowFile(workflow, 'tests')) });
  return files.map((file) => file.slice(0, -SUFFIX.length).replaceAll(sep, '/')).sort();
}

/** A session reads its recording when it starts, and again after each park. */
const parserOf = service((_workspace: Workspace) => keepingRecent(parseRecording));

export function loadRecording(
  workspace: Workspace,
  workflow: string,
  name: string,
): { text: string; recording: Recording } {
  const file = recordingFile(workflow, name);
  const isInTests = !`${workflow}/${name}`.split(/[/\\]/).includes('..');
  const text = isInTests ? readTextIfPresent(join(workspace.root, file)) : undefined;
  if (text !== undefined) return { text, recording: parserOf(workspace)(text, file) };
  const hint = didYouMean(name, recordingNames(workspace, workflow));
  throw new SignalboxError('no-recording', `There is no recording at ${file}.${hint}`);
}

/** The recording that a runner's session plays, as it was when the session began. */
export function recordingOf(runner: Runner): Recording | undefined {
  return runner.tree.recording?.();
}

/** Loads a session's recording, if it plays one. What is wrong with its text is thrown when it is first asked for. */
export async function playedRecording(
  workspace: Workspace,
  { workflow, replies }: Session,
): Promise<(() => Recording) | undefined> {
  if (replies.kind !== 'recording') return undefined;
  const [text, file] = [await readBlobText(workspace, replies.hash), recordingFile(workflow, replies.name)];
  let recording: Recording | undefined;
  return () => (recording ??= parserOf(workspace)(text, file));
}
