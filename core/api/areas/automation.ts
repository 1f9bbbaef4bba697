import * as z from 'zod';
import { jsonObject } from '#core/domain/basics/json-shapes.ts';
import { removeBinding, saveBinding } from '#core/features/automation/bindings.ts';
import { readTiming } from '#core/features/automation/schedules.ts';
import { automationStatus } from '#core/features/automation/status.ts';
import { makeToken } from '#core/features/automation/tokens.ts';
import { method } from '../requests/method.ts';

const binding = z.object({ kind: z.enum(['schedule', 'watch', 'webhook']), name: z.string().trim().min(1) });

export const methods = {
  /** Refetch on `automation`, `sessions` and `files`. */
  status: method('read', z.object({}), (_, { workspace }) => automationStatus(workspace)),

  /** `values` are all of the binding's keys in `signalbox.toml`. */
  save: method(
    'edit',
    binding.extend({ values: jsonObject, replace: z.boolean().optional() }),
    ({ kind, name, values, replace }, { workspace }) => saveBinding(workspace, kind, name, values, replace),
  ),

  remove: method('edit', binding, ({ kind, name }, { workspace }) => removeBinding(workspace, kind, name)),

  /** A cron expression in words, with its next three times. */
  preview: method('read', z.object({ cron: z.string(), timezone: z.string().optional() }), (timing) =>
    readTiming(timing, Date.now(), 3),
  ),

  newToken: method('administer', z.object({ name: z.string() }), ({ name }, { workspace }) =>
    makeToken(workspace, name),
  ),
};
