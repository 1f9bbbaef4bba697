import * as z from 'zod';
import { boardOf, listCases } from '#core/features/cases/board.ts';
import { MAX_DESCRIPTION_CHARS, MAX_TITLE_CHARS } from '#core/features/cases/format.ts';
import { MODES } from '#core/features/cases/results.ts';
import { saveAsTest } from '#core/features/cases/save.ts';
import { method } from '../requests/method.ts';

const named = z.object({ workflow: z.string() });

export const methods = {
  list: method('read', named, ({ workflow }, { workspace }) => listCases(workspace, workflow)),

  /** Answers when the last case has run. Meanwhile `progress` changes, under the topic `cases`. */
  run: method(
    'edit',
    named.extend({ mode: z.enum(MODES), filter: z.string().optional(), ids: z.array(z.string()).optional() }),
    (request, { workspace }) => boardOf(workspace).run(request),
  ),

  cancel: method('edit', named, ({ workflow }, { workspace }) => boardOf(workspace).cancel(workflow)),

  /** The run under way, each case's latest result, and what those cover. */
  progress: method('read', named, ({ workflow }, { workspace }) => boardOf(workspace).progress(workflow)),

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
