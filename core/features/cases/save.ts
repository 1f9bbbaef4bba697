import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { abridged } from '#core/domain/basics/text.ts';
import type { CaseResult } from '#core/domain/experiments/case-results.ts';
import { rootOf, type Session } from '#core/domain/session/session.ts';
import { workflowFile } from '#core/domain/workflow/spec.ts';
import { recordingFile } from '#core/engine/session/recordings.ts';
import { loadWorkflow } from '#core/workspace/catalog/workflows.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { type FileToSave, saveOrThrow } from '#core/workspace/documents/files.ts';
import { fixtureName } from './add-row.ts';
import { boardOf } from './board.ts';
import { draftOf } from './draft.ts';
import { needsRecording } from './files.ts';
import { type CaseDocument, MAX_DESCRIPTION_CHARS } from './format.ts';
import { recordingFrom } from './record.ts';
import { maskedYaml } from './yaml.ts';

export interface Saving {
  /** For a sub-workflow's session, its root is saved. */
  session: string;
  title: string;
  description?: string;
}

export interface Saved {
  workflow: string;
  id: string;
  file: string;
  caveats: string[];
  /** Its first replay. Absent while the workflow is disabled, or its cases are running. */
  result?: CaseResult;
}

/** Writes a session as a new case with its recording, and replays it. No file is ever replaced. */
export async function saveAsTest(workspace: Workspace, { session, title, description }: Saving): Promise<Saved> {
  const { files, trace, caveats, trigger, variables, clock, mocks, steps } = await draftOf(workspace, rootOf(session));
  const { workflow } = trace.session;
  const spec = loadWorkflow(workspace, workflow).workflow;
  const id = freeId(workspace, workflow, title);
  const inTests = (path: string): string => workflowFile(workflow, `tests/${path}`);

  const fixtures = [...files].map(([path, content], index) => ({
    path,
    content,
    from: `${id}.files/${fixtureName(path, index)}`,
  }));
  const document: CaseDocument = {
    title,
    description: description?.trim() || describe(trace.session.trail.map(({ to }) => to)),
    trigger,
    variables,
    clock,
    workspace: fixtures.length > 0 ? Object.fromEntries(fixtures.map(({ path, from }) => [path, { from }])) : undefined,
    mocks,
    steps,
  };
  const recording = await recordingFrom(workspace, trace.steps, {
    ...document,
    title: title + provenanceOf(trace.session),
    message: steps[0]?.send,
  });
  const file = inTests(`${id}.test.yaml`);
  const yaml = (path: string, value: object): FileToSave => ({
    path,
    text: maskedYaml(workspace, value),
    replaces: null,
  });
  // The case goes last, so that not even a crash leaves one without its files.
  saveOrThrow(workspace, [
    ...(needsRecording(spec) ? [yaml(recordingFile(workflow, id), recording)] : []),
    ...fixtures.map(({ from, content }) => ({ path: inTests(from), bytes: Buffer.from(content), replaces: null })),
    yaml(file, document),
  ]);

  const board = boardOf(workspace);
  const suite = board.isRunning(workflow) ? undefined : await board.run({ workflow, mode: 'replay', ids: [id] });
  return { workflow, id, file, caveats, result: suite?.results[0] };
}

/** Replies that no model gave stay marked as such. */
function provenanceOf({ replies }: Session): string {
  if (replies.kind === 'person') return ' (played by a person)';
  return replies.kind === 'recording' && replies.scripted ? ' (from a script)' : '';
}

function freeId({ root }: Workspace, workflow: string, title: string): string {
  const words = title.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  // Windows keeps some names for devices, and `demo` is the recording that other cases fall back on.
  const stem = words
    .join('-')
    .replace(/^(con|prn|aux|nul|com\d|lpt\d|demo|)$/, 'case-$1')
    .replace(/-$/, '');
  for (let copy = 1; ; copy++) {
    const id = copy === 1 ? stem : `${stem}-${copy}`;
    const taken = ['.test.yaml', '.test.yml', '.recording.yaml', '.files'].some((suffix) =>
      existsSync(join(root, workflowFile(workflow, `tests/${id}${suffix}`))),
    );
    if (!taken) return id;
  }
}

function describe(states: string[]): string {
  return abridged(`The session goes through ${[...new Set(states)].join(', ')}.`, MAX_DESCRIPTION_CHARS - 1);
}
