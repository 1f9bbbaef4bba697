import { type Batch, type BatchStore, batchStoreOf, type Row, type Totals } from '#core/adapters/batches/store.ts';
import { messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { quoted } from '#core/domain/workflow/diagnostics.ts';
import { disabledReason, triggerOf } from '#core/engine/session/firing.ts';
import { slotsOf } from '#core/engine/session/slots.ts';
import { outlastingOutage } from '#core/platform/storage/sql.ts';
import { loadWorkflow } from '#core/workspace/catalog/workflows.ts';
import { readConfig } from '#core/workspace/config/config.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { checkIdle, headingsOf } from './open.ts';
import { catchUp, type RowSending, runRow, type Settled } from './row.ts';

/** After so many in a row, the fault is a key or a provider, and the other rows would only fail too. */
const MAX_STOPPED_IN_A_ROW = 25;
const RECOUNT_MS = 2000;

export interface RunOptions extends RowSending {
  parallel?: number;
  maxUsd?: number;
  retryFailed?: boolean;
  /** Runs only the next row. */
  trial?: boolean;
}

/** Begins to run the rows that are left, or throws why it cannot. `done` settles when none is running any more. */
export async function startBatch(
  workspace: Workspace,
  id: string,
  options: RunOptions,
): Promise<{ done: Promise<void> }> {
  const before = await batchStoreOf(workspace).get(id);
  checkFit(workspace, before);
  await catchUp(workspace, before);
  const { parallel, maxUsd, retryFailed, trial } = options;
  const limit = parallel ?? (await readConfig(workspace)).config.limits.parallel_sessions;
  const run = await batchStoreOf(workspace).together(async (store) => {
    await checkIdle(store, before);
    await store.setHeld(id, true);
    const totals = await store.totals(id);
    const { pending, running } = totals.counts;
    const rows = trial
      ? 1
      : retryFailed
        ? (await Array.fromAsync(rowsLeft(store, id, options), () => 0)).length
        : pending + running;
    await store.change(id, { run: { startedAt: Date.now(), rows, finished: 0, parallel, maxUsd }, stopped: undefined });
    return new BatchRun(workspace, await store.get(id), totals, options);
  });
  workspace.changed('sessions');
  return { done: run.toEnd(limit) };
}

/** No more rows start, whichever process runs the batch. Those under way finish. */
export async function stopBatch(workspace: Workspace, id: string, why = 'It was stopped.'): Promise<void> {
  if (await batchStoreOf(workspace).isHeld(id))
    await batchStoreOf(workspace).together(async (store) => {
      if (!(await store.get(id)).stopped) await store.change(id, { stopped: why });
    });
  workspace.changed('sessions');
}

function checkFit(workspace: Workspace, batch: Batch): void {
  const { workflow } = loadWorkflow(workspace, batch.workflow);
  if (workflow.disabled) throw new SignalboxError('disabled', disabledReason(workflow));
  const missing = triggerOf(workflow, batch.trigger)
    .requires.map(({ name }) => name)
    .filter((name) => name !== 'trigger' && !batch.columns.some(({ input }) => input === name));
  if (missing.length === 0) return;
  throw new SignalboxError(
    'usage',
    `Workflow '${workflow.slug}' requires ${quoted(missing)}, which no column of ${batch.source} gives. Its columns are ${headingsOf(batch)}. Rename one, or match it to the input.`,
  );
}

async function* rowsLeft(store: BatchStore, id: string, { retryFailed }: RunOptions): AsyncGenerator<Row> {
  yield* store.rows(id, retryFailed ? 'failed' : 'running');
  for await (const row of store.rows(id, 'pending')) if (row.isCorrected || !retryFailed) yield row;
}

class BatchRun {
  readonly #workspace: Workspace;
  readonly #batch: Batch;
  readonly #options: RunOptions;
  #underWay = 0;
  #rowEnded = Promise.withResolvers<void>();
  #finished = 0;
  #stoppedInARow = 0;
  #spending: Omit<Totals, 'counts'>;
  #countedAt = performance.now();
  #fault?: Error;
  #isStopped = false;

  constructor(workspace: Workspace, batch: Batch, totals: Totals, options: RunOptions) {
    this.#workspace = workspace;
    this.#batch = batch;
    this.#options = options;
    // Earlier calls that had no price would stand in the way for good, even once prices are set.
    this.#spending = { ...totals, unpriced: 0 };
  }

  async toEnd(parallel: number): Promise<void> {
    const workspace = this.#workspace;
    const store = batchStoreOf(workspace);
    const { id } = this.#batch;
    try {
      for await (const row of rowsLeft(store, id, this.#options)) {
        await this.#recount();
        while (this.#underWay >= parallel || (this.#underWay > 0 && this.#capReason())) await this.#rowEnded.promise;
        const capReason = this.#capReason();
        if (capReason) await this.#stop(capReason);
        if (this.#fault || this.#isStopped) break;
        void this.#run(row);
        if (this.#options.trial) break;
      }
    } catch (error) {
      this.#fault ??= error as Error;
    }
    while (this.#underWay > 0) await this.#rowEnded.promise;
    workspace.closing.throwIfAborted();
    // Or it would pass for running for as long as this process lives.
    await outlastingOutage(async () => {
      if (this.#fault) await this.#stop(messageOf(this.#fault));
      await store.setHeld(id, false);
    }, workspace.closing);
    workspace.changed('sessions');
  }

  #stop(why: string): Promise<void> {
    this.#isStopped = true;
    return stopBatch(this.#workspace, this.#batch.id, why);
  }

  /** Any process may have stopped it. */
  async #isStopping(): Promise<boolean> {
    if ((await batchStoreOf(this.#workspace).get(this.#batch.id)).stopped !== undefined) this.#isStopped = true;
    return this.#isStopped || this.#fault !== undefined;
  }

  async #run(row: Row): Promise<void> {
    const workspace = this.#workspace;
    const { replies, by } = this.#options;
    this.#underWay++;
    try {
      await slotsOf(workspace).run(`batch ${this.#batch.id}`, async () => {
        if (!(await this.#isStopping()))
          await this.#note(row, await runRow(workspace, this.#batch, row, { replies, by }));
      });
    } catch (error) {
      this.#fault ??= error as Error;
    }
    this.#underWay--;
    this.#rowEnded.resolve();
    this.#rowEnded = Promise.withResolvers();
  }

  async #note(before: Row, { session, costUsd, unpriced, isStopped, result }: Settled): Promise<void> {
    const { id, run } = this.#batch;
    const spending = this.#spending;
    spending.costUsd += (costUsd ?? 0) - (session === before.session ? (before.costUsd ?? 0) : 0);
    if (costUsd) spending.dearestUsd = Math.max(costUsd, spending.dearestUsd ?? 0);
    spending.unpriced += unpriced;
    this.#stoppedInARow = isStopped ? this.#stoppedInARow + 1 : 0;
    if (this.#stoppedInARow === MAX_STOPPED_IN_A_ROW)
      await this.#stop(`${MAX_STOPPED_IN_A_ROW} rows failed one after another. The last: ${result.detail}`);
    await batchStoreOf(this.#workspace).change(id, { run: run && { ...run, finished: ++this.#finished } });
    this.#workspace.changed('sessions', session);
  }

  /** Rows that waited go on spending once a person has answered them. */
  async #recount(): Promise<void> {
    if (this.#options.maxUsd === undefined || performance.now() < this.#countedAt + RECOUNT_MS) return;
    await catchUp(this.#workspace, this.#batch);
    this.#spending.costUsd = (await batchStoreOf(this.#workspace).totals(this.#batch.id)).costUsd;
    this.#countedAt = performance.now();
  }

  /** Why one more row may not start now. Each that is under way is taken to cost as much as the dearest so far. */
  #capReason(): string | undefined {
    const { maxUsd } = this.#options;
    const { costUsd, dearestUsd, unpriced } = this.#spending;
    if (maxUsd === undefined) return undefined;
    if (unpriced > 0)
      return `A model call has no known cost, so the cap of $${maxUsd} cannot hold. Set the model's prices, or remove the cap.`;
    // Until a row has cost something, they go one at a time.
    const expectedUsd = dearestUsd ? (this.#underWay + 1) * dearestUsd : this.#underWay * maxUsd * 2;
    if (costUsd < maxUsd && costUsd + expectedUsd <= maxUsd + 1e-9) return undefined;
    return `It has cost $${costUsd.toFixed(4)}, and another row could pass its cap of $${maxUsd}. Raise the cap to go on.`;
  }
}
