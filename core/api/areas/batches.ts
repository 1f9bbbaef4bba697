import { buffer } from 'node:stream/consumers';
import * as z from 'zod';
import { batchStoreOf, ROW_STATUSES } from '#core/adapters/batches/store.ts';
import { deleteBatch, matchColumns, openBatch } from '#core/features/batches/open.ts';
import { progressOf, resultsOf } from '#core/features/batches/results.ts';
import { catchUp, triggerNow } from '#core/features/batches/row.ts';
import { startBatch, stopBatch } from '#core/features/batches/run.ts';
import { deciderOf } from '#core/workspace/settings/decider.ts';
import { method } from '../requests/method.ts';
import { offer, takeUpload } from '../requests/transfers.ts';

const named = z.object({ batch: z.string() });
const opening = z.object({
  workflow: z.string(),
  trigger: z.string().default('manual'),
  sheet: z.string().optional(),
  encoding: z.string().optional(),
  again: z.boolean().optional(),
});

export const methods = {
  /** Reads an uploaded file into a batch: the one that has had this file before, if one has. */
  open: method(
    'operate',
    opening.extend({ name: z.string().max(255), upload: z.string() }),
    ({ name, upload, ...rest }, { workspace }) =>
      openBatch(workspace, { ...rest, from: { name, content: takeUpload(workspace, upload) } }),
  ),

  /** The same for a file or folder anywhere on this machine. */
  openPath: method('administer', opening.extend({ path: z.string() }), ({ path, ...rest }, { workspace }) =>
    openBatch(workspace, { ...rest, from: { path } }),
  ),

  match: method(
    'operate',
    named.extend({ inputs: z.record(z.string(), z.string()) }),
    ({ batch, inputs }, { workspace }) => matchColumns(workspace, batch, inputs),
  ),

  run: method(
    'operate',
    named.extend({
      parallel: z.int().min(1).optional(),
      maxUsd: z.number().positive().optional(),
      retryFailed: z.boolean().optional(),
      trial: z.boolean().optional(),
      model: z.string().optional(),
      wait: z.boolean().default(false),
    }),
    async ({ batch, wait, model, ...options }, { core, workspace, principal }) => {
      const by = deciderOf(core, principal);
      const { done } = await startBatch(workspace, batch, { ...options, by, replies: { kind: 'provider', model } });
      // It fails only when the workspace closes or cannot be written, and the batch then shows as interrupted.
      if (wait) await done;
      else done.catch(() => {});
    },
  ),

  stop: method('operate', named, ({ batch }, { workspace }) => stopBatch(workspace, batch)),

  delete: method('operate', named, ({ batch }, { workspace }) => deleteBatch(workspace, batch)),

  list: method('read', z.object({}), async (_, { workspace }) => {
    const batches = await batchStoreOf(workspace).list();
    for (const batch of batches) await catchUp(workspace, batch);
    return Promise.all(batches.map(({ id }) => progressOf(workspace, id)));
  }),

  /** Light enough to ask for twice a second. */
  progress: method('read', named, ({ batch }, { workspace }) => progressOf(workspace, batch)),

  /** Its progress, with one page of its rows. */
  get: method(
    'read',
    named.extend({
      status: z.enum(ROW_STATUSES).optional(),
      offset: z.int().min(0).optional(),
      limit: z.int().min(0).max(500).default(0),
    }),
    async ({ batch: id, ...filter }, { workspace }) => {
      const store = batchStoreOf(workspace);
      const batch = await store.get(id);
      await catchUp(workspace, batch);
      const { requires = [], returns = [] } = triggerNow(workspace, batch) ?? {};
      const [first] = await store.page(id, { limit: 1 });
      return {
        ...(await progressOf(workspace, id)),
        requires,
        returns,
        sample: first?.cells,
        page: await store.page(id, filter),
      };
    },
  ),

  /** The results as a file, to be downloaded. */
  export: method(
    'read',
    named.extend({ format: z.enum(['csv', 'jsonl']).default('csv') }),
    async ({ batch, format }, { workspace }) => offer(workspace, await buffer(resultsOf(workspace, batch, format))),
  ),
};
