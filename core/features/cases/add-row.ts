import { basename } from 'node:path/posix';
import { journalOf } from '#core/adapters/journal/open.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { chosenBy } from '#core/domain/session/choices.ts';
import type { Entry } from '#core/domain/session/events.ts';
import { fold } from '#core/domain/session/fold.ts';
import { isBetweenSteps } from '#core/domain/session/parks.ts';
import { rootOf, type Session } from '#core/domain/session/session.ts';
import { type Workflow, workflowFile } from '#core/domain/workflow/spec.ts';
import { maskedBytes, maskedValue } from '#core/platform/masks.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import { loadWorkflow } from '#core/workspace/catalog/workflows.ts';
import { redactorOf } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { type FileToSave, readDocument, saveOrThrow } from '#core/workspace/documents/files.ts';
import { filesGiven, find, NO_MESSAGE } from './draft.ts';
import type { CaseDocument } from './format.ts';

const NAME = 'past-sessions';
const CASE = `title: A past session
description: What a real session was started with, tried again.
dataset: ${NAME}.jsonl
trigger:
  id: \${{row.trigger}}
variables: \${{row.variables}}
workspace: \${{row.files}}
steps:
  - send: \${{row.message}}
  - \${{row.expect}}
`;

/** Adds what a session was started with to its workflow's dataset of past sessions, unless it is there. */
export async function addAsRow(workspace: Workspace, id: string): Promise<{ file: string; isNew: boolean }> {
  const journal = journalOf(workspace);
  const entries = await journal.entries(rootOf(id));
  const session = fold(rootOf(id), entries);
  const opening = entries.find((entry) => find(entry, 'turn.opened'));
  if (!opening)
    throw new SignalboxError('nothing-to-save', `Session ${id} never started, so its inputs were not kept.`);

  const redact = redactorOf(workspace);
  const inTests = (path: string): string => workflowFile(session.workflow, `tests/${path}`);
  const rowId = sha256(`${session.id} ${session.createdAt}`).slice(0, 8);
  const given = await Promise.all(
    filesGiven(opening).map(async ([path, { hash }], index) => ({
      path,
      from: `${NAME}.files/${rowId}-${fixtureName(path, index)}`,
      bytes: Buffer.from(maskedBytes(await journal.blob(hash), redact)),
    })),
  );
  const file = inTests(`${NAME}.jsonl`);
  const { text, version } = readDocument(workspace, file);
  if (text.includes(`"${rowId}"`)) return { file, isNew: false };

  const { trigger: _, ...variables } = find(opening, 'variables.set')?.values ?? {};
  const row = {
    id: rowId,
    session: session.id,
    trigger: find(opening, 'turn.opened')?.trigger,
    message: find(opening, 'message.added')?.text.trim() || NO_MESSAGE,
    variables,
    files: Object.fromEntries(given.map(({ path, from }) => [path, { from }])),
    expect: expected(loadWorkflow(workspace, session.workflow).workflow, session, entries),
  };
  const newline = text.includes('\r\n') ? '\r\n' : '\n';
  const line = `${/[^\n]$/.test(text) ? newline : ''}${JSON.stringify(maskedValue(row, redact))}${newline}`;
  const saves: FileToSave[] = [
    ...given.map(({ from, bytes }) => ({ path: inTests(from), bytes, replaces: null })),
    { path: file, text: text + line, replaces: version },
  ];
  const caseFile = inTests(`${NAME}.test.yaml`);
  if (readDocument(workspace, caseFile).version === null) saves.push({ path: caseFile, text: CASE, replaces: null });
  saveOrThrow(workspace, saves);
  return { file, isNew: true };
}

/** The prefix keeps names apart, and the suffix keeps an attached YAML file from being taken for a case. */
export function fixtureName(path: string, index: number): string {
  return `${index + 1}-${basename(path)}`.replace(/\.(test|recording)\.ya?ml$/, '$&.txt');
}

/** Where the first turn should stop, and that it should not have the fault for which a person turned it down. */
function expected(workflow: Workflow, { decisions: [first] }: Session, entries: Entry[]): CaseDocument['steps'] {
  const stop = entries
    .flatMap(({ events }) => events)
    .find((event) => event.type === 'turn.ended' || (event.type === 'park.opened' && isBetweenSteps(event.park)));
  if (stop?.type !== 'park.opened') {
    const hasCompleted = stop?.type === 'turn.ended' && stop.status === 'completed';
    const asksSomeone = workflow.states.values().some(({ kind }) => kind === 'human');
    return [!hasCompleted && asksSomeone ? { parked: true } : { succeeded: true }];
  }
  const parked = { parked: { state: stop.park.state } };
  const objection = first?.park.id === stop.park.id && first.answer.comment;
  if (
    !objection ||
    !workflow.tests.judge ||
    !['reject', 'refine'].includes(chosenBy(first.park, first.answer).type ?? '')
  )
    return [parked];
  const closedQA = `A reviewer turned down an earlier attempt, and said: "${objection}". This attempt does not have that fault.`;
  return [parked, { grade: { closedQA, atLeast: 0.7 } }];
}
