import * as z from 'zod';
import { journalOf } from '#core/adapters/journal/open.ts';
import { compare, MAX_PARALLEL, MAX_REPEAT, MODES } from '#core/domain/experiments/experiments.ts';
import { addAsRow } from '#core/features/cases/add-row.ts';
import { boardOf, listCases } from '#core/features/cases/board.ts';
import { MAX_DESCRIPTION_CHARS, MAX_TITLE_CHARS } from '#core/features/cases/format.ts';
import { historyOf, sideOf } from '#core/features/cases/history.ts';
import { saveAsTest } from '#core/features/cases/save.ts';
import { method } from '../requests/method.ts';

const named = z.object({ workflow: z.string() });

export const methods = {
  list: method('read', named, ({ workflow }, { workspace }) => listCases(workspace, workflow)),

  /** Answers when the last case has run. Meanwhile `progress` changes, under the topic `cases`. */
  run: method(
    'edit',
    named.extend({
      mode: z.enum(MODES),
      filter: z.string().optional(),
      ids: z.array(z.string()).optional(),
      models: z.array(z.string().trim().min(1)).max(20).optional(),
      repeat: z.int().min(1).max(MAX_REPEAT).optional(),
      parallel: z.int().min(1).max(MAX_PARALLEL).optional(),
    }),
    (request, { workspace }) => boardOf(workspace).run(request),
  ),

  cancel: method('edit', named, ({ workflow }, { workspace }) => boardOf(workspace).cancel(workflow)),

  /** The run under way, each case's latest result, and what those cover. */
  progress: method('read', named, ({ workflow }, { workspace }) => boardOf(workspace).progress(workflow)),

  /** The results of the run under way, as they came, but for the first `after`. */
  finished: method('read', named.extend({ after: z.int().min(0) }), ({ workflow, after }, { workspace }) =>
    boardOf(workspace).finished(workflow, after),
  ),

  /** Newest first. */
  experiments: method('read', named, ({ workflow }, { workspace }) => historyOf(workspace).list(workflow)),

  /** Each run of a case in one experiment. */
  trials: method('read', named.extend({ experiment: z.int() }), ({ workflow, experiment }, { workspace }) =>
    sideOf(workspace, workflow, experiment),
  ),

  /** Two experiments, by number. A run whose session has been deleted has no `sessionId`. */
  compare: method('read', named.extend({ before: z.int(), after: z.int() }), async (input, { workspace }) => {
    const { workflow, before, after } = input;
    const comparison = compare(await sideOf(workspace, workflow, before), await sideOf(workspace, workflow, after));
    for (const trial of comparison.differing.flatMap(({ trials }) => trials.flat()))
      if (trial.sessionId && !(await journalOf(workspace).session(trial.sessionId))) trial.sessionId = undefined;
    return comparison;
  }),

  addRow: method('edit', z.object({ session: z.string() }), ({ session }, { workspace }) =>
    addAsRow(workspace, session),
  ),

  save: method(
    'edit',
    z.object({
      session: z.string(),
      title: z.string().trim().min(1).max(MAX_TITLE_CHARS),
      description: z.string().trim().max(MAX_DESCRIPTION_CHARS).optional(),
    }),
    (saving, { workspace }) => saveAsTest(workspace, saving),
  ),
};
