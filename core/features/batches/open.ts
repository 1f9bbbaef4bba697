import { randomBytes } from 'node:crypto';
import { readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import { type Batch, type BatchStore, batchStoreOf } from '#core/adapters/batches/store.ts';
import { bytesOf } from '#core/adapters/documents/documents.ts';
import { readRows, type RowOptions, type Table } from '#core/adapters/documents/rows.ts';
import { codeOf, messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { canonicalJson, type JsonObject } from '#core/domain/basics/json.ts';
import { nameFromHeading } from '#core/domain/workflow/cells.ts';
import type { Trigger } from '#core/domain/workflow/spec.ts';
import { variableNameIssue } from '#core/domain/workflow/variables.ts';
import { triggerOf } from '#core/engine/session/firing.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import { loadWorkflow } from '#core/workspace/catalog/workflows.ts';
import type { Workspace } from '#core/workspace/core.ts';

const MAX_ROWS = 100_000;
/** What systems and Office leave in a folder. */
const LITTER = /^(\.|~\$|thumbs\.db$|desktop\.ini$)/i;

export interface Opening extends Omit<RowOptions, 'expected'> {
  workflow: string;
  trigger: string;
  from: { path: string } | { name: string; content: Uint8Array };
  /** Begins a new batch, in which no row has run. */
  again?: boolean;
}

/** Reads rows into the batch that this workflow has had from this file before, or else into a new one. Runs nothing. */
export async function openBatch(workspace: Workspace, { from, again, ...opening }: Opening): Promise<Batch> {
  const { workflow } = opening;
  const trigger = triggerOf(loadWorkflow(workspace, workflow).workflow, opening.trigger);
  const options = { ...opening, expected: ['message', ...trigger.requires.map(({ name }) => name)] };
  const { table, source, kind } =
    'path' in from
      ? await readPath(workspace, from.path, trigger, options)
      : { table: await readRows(workspace.core, from, options), source: from.name, kind: 'upload' as const };
  if (table.rows.length > MAX_ROWS)
    throw new SignalboxError('usage', `${source} has over ${MAX_ROWS.toLocaleString('en')} rows. Split it.`);

  const batch = await batchStoreOf(workspace).together(
    async (store) => {
      const sameness = { workflow, trigger: trigger.id, source, kind };
      const keyOf = (each: typeof sameness): string =>
        JSON.stringify([each.workflow, each.trigger, each.kind, resolve(workspace.ownRoot, each.source)]);
      let earlier = again ? undefined : (await store.list()).find((had) => keyOf(had) === keyOf(sameness));
      if (earlier) await checkIdle(store, earlier);
      const isKnown = (name: string): boolean => earlier?.columns.some((column) => column.name === name) ?? false;
      if (earlier?.run && !(table.columns.every(isKnown) && table.columns.length === earlier.columns.length)) {
        // Every row would look new. The app shows that before anything runs.
        if (kind !== 'upload')
          throw new SignalboxError(
            'usage',
            `The columns of ${source} have changed since it was run, so its finished rows cannot be told from new ones. Put the columns back, or pass --again to run every row.`,
          );
        earlier = undefined;
      }
      const opened: Batch = {
        id: randomBytes(5).toString('hex'),
        createdAt: Date.now(),
        ...earlier,
        ...sameness,
        columns: matched(table.columns, earlier?.columns),
        notes: table.notes,
        mayGroupByDots: table.mayGroupByDots,
      };
      await store.save(opened);
      await store.setRows(opened.id, identified(table.rows));
      return opened;
    },
    { sync: true },
  );
  workspace.changed('sessions');
  return batch;
}

/** Says, by column, which input each gives. Another column that gave one of those is left out from now on. */
export async function matchColumns(workspace: Workspace, id: string, inputs: Record<string, string>): Promise<void> {
  await batchStoreOf(workspace).together(async (store) => {
    const batch = await store.get(id);
    await checkIdle(store, batch);
    await store.save({ ...batch, columns: rematched(batch, inputs) });
  });
  workspace.changed('sessions');
}

function rematched(batch: Batch, inputs: Record<string, string>): Batch['columns'] {
  for (const [name, input] of Object.entries(inputs)) {
    const issue = batch.columns.some((column) => column.name === name)
      ? input && (input === 'trigger' ? "'trigger' is set by the runtime" : variableNameIssue(input))
      : `${batch.source} has no column "${name}". It has ${headingsOf(batch)}`;
    if (issue) throw new SignalboxError('usage', `${issue}.`);
  }
  const taken = Object.values(inputs).filter(Boolean);
  if (new Set(taken).size < taken.length) throw new SignalboxError('usage', 'Two columns cannot give one input.');
  return batch.columns.map(({ name, input }) => ({
    name,
    input: Object.hasOwn(inputs, name) ? inputs[name]! : taken.includes(input) ? '' : input,
  }));
}

/** Forgets which rows have run. Their sessions stay. */
export async function deleteBatch(workspace: Workspace, id: string): Promise<void> {
  await batchStoreOf(workspace).together(async (store) => {
    await checkIdle(store, await store.get(id));
    await store.delete(id);
  });
  workspace.changed('sessions');
}

export async function checkIdle(store: BatchStore, { id, source }: Batch): Promise<void> {
  if (await store.isHeld(id))
    throw new SignalboxError('session-busy', `The batch of ${source} is running. Wait for it, or stop it first.`);
}

export function headingsOf({ columns }: Batch): string {
  return columns.map(({ name }) => `"${name}"`).join(', ');
}

async function readPath(
  workspace: Workspace,
  path: string,
  trigger: Trigger,
  options: RowOptions,
): Promise<{ table: Table } & Pick<Batch, 'source' | 'kind'>> {
  try {
    const real = realpathSync.native(path);
    // On several machines, the same command may be given again from any folder.
    const source = workspace.machine ? real : relative(workspace.root, real) || '.';
    if (statSync(path).isDirectory()) return { table: await filesIn(path, trigger), source, kind: 'folder' };
    const file = { name: basename(path), content: await bytesOf(path) };
    return { table: await readRows(workspace.core, file, options), source, kind: 'file' };
  } catch (error) {
    if (codeOf(error) === 'usage') throw error;
    const cause = codeOf(error) === 'ENOENT' ? 'there is no such file or folder' : messageOf(error);
    throw new SignalboxError('usage', `Cannot read ${path}: ${cause}.`);
  }
}

/** A row for each file, as the trigger's file input. */
async function filesIn(folder: string, { requires }: Trigger): Promise<Table> {
  const column = requires.find(({ type }) => type === 'file')?.name ?? 'file';
  const entries = readdirSync(folder, { withFileTypes: true }).filter(({ name }) => !LITTER.test(name));
  const names = entries.flatMap((entry) => (entry.isFile() ? entry.name : []));
  if (names.length === 0) throw new SignalboxError('usage', `There are no files in ${folder}.`);
  const rows: Table['rows'] = [];
  for (const name of names.sort(new Intl.Collator('en', { numeric: true }).compare)) {
    // One that cannot be read fails when its turn comes.
    const version = await bytesOf(join(folder, name)).then(sha256, () => '');
    rows.push({ number: rows.length + 1, cells: { [column]: name, '': version } });
  }
  const others = entries.length - names.length;
  const notes = others > 0 ? [`Folders and links inside it are left out: ${others}.`] : [];
  return { columns: [column], rows, notes, mayGroupByDots: false };
}

/** Each column gives the variable that it is named after, unless it was matched before. */
function matched(names: string[], earlier: Batch['columns'] = []): Batch['columns'] {
  const kept = new Map(earlier.flatMap(({ name, input }) => (names.includes(name) ? [[name, input] as const] : [])));
  const taken = new Set(['', 'trigger', ...kept.values()]);
  return names.map((name, index) => {
    const isNamedExactly = (input: string): boolean => input !== name && names.includes(input);
    let input = nameFromHeading(name);
    if (taken.has(input) || isNamedExactly(input)) input = `${input || 'column'}_${index + 1}`;
    taken.add(input);
    return { name, input: kept.get(name) ?? input };
  });
}

/** A row is known by what it holds. Rows that are alike are counted, and each runs. */
function* identified(rows: Table['rows']): Generator<{ identity: string; number: number; cells: JsonObject }> {
  const seen = new Map<string, number>();
  for (const row of rows) {
    const hash = sha256(canonicalJson(row.cells)).slice(0, 32);
    seen.set(hash, (seen.get(hash) ?? 0) + 1);
    yield { ...row, identity: `${hash} ${seen.get(hash)}` };
  }
}
