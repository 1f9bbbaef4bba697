import { type Batch, batchStoreOf, type Row, type Totals } from '#core/adapters/batches/store.ts';
import { BYTE_ORDER_MARK, csvLines } from '#core/domain/basics/csv.ts';
import { jsonAsText, type Json } from '#core/domain/basics/json.ts';
import { pace } from '#core/platform/pace.ts';
import { redacted } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { triggerNow } from './row.ts';

export interface Progress extends Batch, Omit<Totals, 'dearestUsd'> {
  rows: number;
  isRunning: boolean;
  /** At the pace of this run so far. */
  leftMs?: number;
}

export async function progressOf(workspace: Workspace, id: string): Promise<Progress> {
  const store = batchStoreOf(workspace);
  const batch = await store.get(id);
  const { counts, costUsd, unpriced } = await store.totals(id);
  const isRunning = await store.isHeld(id);
  const { startedAt = 0, rows = 0, finished = 0 } = batch.run ?? {};
  const hasPace = isRunning && finished > 0 && !batch.stopped;
  return {
    ...batch,
    rows: Object.values(counts).reduce((sum, count) => sum + count),
    counts,
    costUsd,
    unpriced,
    isRunning,
    leftMs: hasPace ? Math.max(0, ((Date.now() - startedAt) / finished) * (rows - finished)) : undefined,
  };
}

/** The file of results, piece by piece: each row as it came, and what became of it. */
export async function* resultsOf(workspace: Workspace, id: string, format: 'csv' | 'jsonl'): AsyncGenerator<string> {
  const store = batchStoreOf(workspace);
  const batch = await store.get(id);
  const own: [string, (row: Row) => Json | undefined][] = [
    ['status', ({ status }) => status],
    ...(triggerNow(workspace, batch)?.returns ?? []).map(({ name }): (typeof own)[number] => [
      name,
      ({ result }) => result.returns?.[name],
    ]),
    ['reply', ({ result }) => result.reply],
    ['detail', ({ result }) => result.detail],
    ['cost_usd', ({ costUsd }) => costUsd && Number(costUsd.toFixed(6))],
    ['session', ({ session, seq }) => (seq > 0 ? session : undefined)],
  ];
  const headings = batch.columns.map(({ name }) => name);
  for (let [name] of own) {
    while (headings.some((heading) => heading.toLowerCase() === name)) name = `result_${name}`;
    headings.push(name);
  }
  const valuesOf = (row: Row): (Json | undefined)[] => [
    ...batch.columns.map(({ name }) => (Object.hasOwn(row.cells, name) ? row.cells[name] : undefined)),
    ...own.map(([, read]) => read(row)),
  ];
  if (format === 'csv') yield BYTE_ORDER_MARK + csvLines([redacted(workspace, headings)]);
  for await (const page of store.pages(id)) {
    await pace();
    const rows = redacted(workspace, page.map(valuesOf));
    if (format === 'csv') yield csvLines(rows.map((values) => values.map((value) => jsonAsText(value ?? ''))));
    else
      for (const values of rows)
        yield `${JSON.stringify(Object.fromEntries(headings.map((name, index) => [name, values[index]])))}\n`;
  }
}
