import { existsSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { type Batch, batchStoreOf, type Row } from '#core/adapters/batches/store.ts';
import { bytesOf } from '#core/adapters/documents/documents.ts';
import { journalOf } from '#core/adapters/journal/open.ts';
import { findSummary, readSession } from '#core/adapters/journal/read.ts';
import { codeOf, hasCode, messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { jsonAsText, valueAt, type JsonObject } from '#core/domain/basics/json.ts';
import { isResumable, replyOf, type Summary, summaryOf } from '#core/domain/session/outcome.ts';
import { valueFromCell } from '#core/domain/workflow/cells.ts';
import type { Trigger } from '#core/domain/workflow/spec.ts';
import { resume } from '#core/engine/inputs/lifecycle.ts';
import { awaitOutcome } from '#core/engine/inputs/outcomes.ts';
import { send, type Sending } from '#core/engine/inputs/send.ts';
import type { Firing } from '#core/engine/session/firing.ts';
import { noticeOf } from '#core/engine/session/parking.ts';
import { pace } from '#core/platform/pace.ts';
import { findWorkflow } from '#core/workspace/catalog/workflows.ts';
import { withDeadline } from '#core/workspace/changes.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { confine } from '#core/workspace/documents/files.ts';

/** How soon a process that runs a row's session is found to have died. */
const LOOK_AGAIN_MS = 2000;

export type RowSending = Pick<Sending, 'replies' | 'by'>;
/** `isStopped`: it failed on something that is not the row's own, such as the model. */
export type Settled = Row & { isStopped?: boolean };

/** Takes a row as far as it goes. What its session has done already is never done again, unless that was rejected. */
export async function runRow(workspace: Workspace, batch: Batch, row: Row, given: RowSending): Promise<Settled> {
  const store = batchStoreOf(workspace);
  // The id follows from the row, so its session is found even if a power cut took the note that it had begun.
  let session = row.session ?? `batch-${batch.id}-${row.key}-1`;
  if (row.status === 'failed' && row.seq > 0 && isSpent(await findSummary(workspace, session)))
    session = session.replace(/\d+$/, (attempt) => String(Number(attempt) + 1));
  const goesOn = (await findSummary(workspace, session)) !== undefined;
  await store.begin(row, session);
  const begun = { ...row, session, ...(!goesOn && { seq: 0, costUsd: undefined, unpriced: 0 }) };
  try {
    if (goesOn) await goOn(workspace, session, row.status === 'failed');
    else {
      const { workflow } = batch;
      const firing = await firingOf(workspace, batch, row);
      await (
        await send(workspace, { ...firing, ...given, workflow, session, origin: 'batch' })
      ).outcome;
    }
  } catch (error) {
    if (hasCode(error, ['invalid-variable', 'usage'])) {
      const failed: Row = { ...begun, status: 'failed', result: { detail: messageOf(error) } };
      await store.settle(failed);
      return failed;
    }
    // A person cancelled or answered it, here or in another process.
    if (workspace.closing.aborted || !hasCode(error, ['cancelled', 'conflict', 'interrupted'])) throw error;
    await goOn(workspace, session, false);
  }
  return settle(workspace, batch, begun);
}

/** Brings up to date the rows whose sessions have moved on without the batch: by a decision, say. */
export async function catchUp(workspace: Workspace, batch: Batch): Promise<void> {
  const store = batchStoreOf(workspace);
  for (const status of ['running', 'waiting', 'failed'] as const) {
    for await (const row of store.rows(batch.id, status)) {
      await pace();
      const stored = await journalOf(workspace).session(row.session ?? '');
      if (!stored && status !== 'failed' && row.seq > 0) await store.settle({ ...row, status: 'deleted', result: {} });
      const isUnderWay = status === 'running' && stored?.summary.status === 'running';
      if (stored && stored.seq !== row.seq && !isUnderWay) await settle(workspace, batch, row);
    }
  }
}

export function triggerNow(workspace: Workspace, { workflow, trigger }: Batch): Trigger | undefined {
  return findWorkflow(workspace, workflow)?.workflow?.triggers.get(trigger);
}

function isSpent(summary?: Summary): boolean {
  return !summary || summary.status === 'rejected' || (summary.exit?.success === false && !isResumable(summary.exit));
}

/** Resumes a session that nobody is running, or else waits for whoever is. */
async function goOn(workspace: Workspace, id: string, evenIfFailed: boolean): Promise<void> {
  for (let retries = evenIfFailed; ; retries = false) {
    const summary = await findSummary(workspace, id);
    if (summary?.status !== 'running' && !(retries && summary?.status === 'failed')) return;
    try {
      await (
        await resume(workspace, id)
      ).outcome;
    } catch (error) {
      if (workspace.closing.aborted || !/^(session-|conflict|cancelled|interrupted)/.test(codeOf(error) ?? ''))
        throw error;
      await withDeadline(LOOK_AGAIN_MS, (signal) => awaitOutcome(workspace, id, { signal }));
    }
  }
}

async function settle(workspace: Workspace, batch: Batch, row: Row): Promise<Settled> {
  const session = await readSession(workspace, row.session ?? '');
  const { status, usage, exit, rejected, stoppedShort, workflowState } = summaryOf(session);
  const detail =
    (session.park && noticeOf(session.park)) ??
    rejected ??
    (exit?.success === false ? exit.reason : undefined) ??
    (stoppedShort ? `The agent stopped short: it answered in '${workflowState}', which is not an end.` : undefined);
  const returned = status === 'completed' ? (triggerNow(workspace, batch)?.returns ?? []) : [];
  const returns = Object.fromEntries(returned.map(({ name }) => [name, session.variables.get(name)?.value ?? null]));
  const settled: Row = {
    ...row,
    seq: session.seq,
    status: status === 'running' || status === 'completed' ? status : session.park ? 'waiting' : 'failed',
    result: { reply: replyOf(session), returns, detail },
    costUsd: usage ? usage.costUsd : 0,
    unpriced: usage?.unpriced ?? 0,
  };
  await batchStoreOf(workspace).settle(settled);
  return { ...settled, isStopped: isResumable(session.ending) };
}

async function firingOf(workspace: Workspace, batch: Batch, { cells }: Row): Promise<Firing> {
  const requires = triggerNow(workspace, batch)?.requires ?? [];
  const variables: JsonObject = {};
  const files: Firing['files'] = {};
  let message: string | undefined;
  for (const { name, input } of batch.columns) {
    const cell = valueAt(cells, [name]);
    if (input === '' || cell === undefined) continue;
    const entry = requires.find((required) => required.name === input);
    if (input === 'message') message = jsonAsText(cell);
    if (input === 'message' && !entry) continue;
    try {
      const isFile = typeof cell === 'string' && (entry?.type === 'file' || batch.kind === 'folder');
      const path = isFile && fileBeside(workspace, batch, cell);
      if (path) files[input] = { name: basename(path), content: await bytesOf(path) };
      else variables[input] = valueFromCell(entry?.type, cell, batch.mayGroupByDots);
    } catch (error) {
      throw new SignalboxError('invalid-variable', `In the column "${name}": ${messageOf(error)}`);
    }
  }
  return { trigger: batch.trigger, message, variables, files };
}

/** A cell may be a stranger's, so it reaches no file above the rows' own folder. A path in a mount is left to the session. */
function fileBeside({ ownRoot, core }: Workspace, { kind, source }: Batch, cell: string): string | undefined {
  // An upload has no folder, and whoever sent it may have no right to read the workspace's files.
  if (kind === 'upload') return undefined;
  const folder = resolve(ownRoot, kind === 'file' ? dirname(source) : source);
  const path = confine({ root: folder, core }, cell.replaceAll('\\', '/'));
  return kind === 'folder' || existsSync(path) ? path : undefined;
}
