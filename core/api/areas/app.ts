import * as z from 'zod';
import { diagnosticsOf, log, logFileOf } from '#core/workspace/logging/log.ts';
import { desktopPreferences, preferencesOf } from '#core/workspace/settings/preferences.ts';
import manifest from '../../../package.json' with { type: 'json' };
import { method } from '../requests/method.ts';

export const methods = {
  info: method('administer', z.object({}), (_, { core }) => ({
    version: manifest.version,
    host: core.host.kind,
    home: core.home,
    logFile: logFileOf(core),
  })),

  preferences: method('administer', z.object({}), (_, { core }) =>
    desktopPreferences.parse(preferencesOf(core).read()),
  ),

  setPreferences: method('administer', desktopPreferences.partial(), (changes, { core }) =>
    preferencesOf(core).update((preferences) => ({ ...preferences, ...changes })),
  ),

  metrics: method('read', z.object({}), async (_, { workspace }) =>
    (await import('#core/features/operations/metrics.ts')).metricsOf(workspace),
  ),

  /** Checks the set-up. Declarations mean a walk of the whole tree, so they are asked for. */
  doctor: method('administer', z.object({ declarations: z.boolean() }), async (options, { workspace }) =>
    (await import('#core/features/doctor/doctor.ts')).diagnose(workspace, options),
  ),

  /** Gives the files that it wrote. */
  copySamples: method('administer', z.object({ folder: z.string() }), async ({ folder }) =>
    (await import('#core/features/samples/samples.ts')).copySamples(folder),
  ),

  /** Checks an exported history by itself. It is not among the `inbox` methods, which would resolve its references. */
  auditExport: method('read', z.object({ text: z.string(), lastHash: z.string().optional() }), async (input) =>
    (await import('#core/features/inbox/chain.ts')).auditExport(input.text, input.lastHash),
  ),

  diagnostics: method('administer', z.object({}), (_, { core }) => diagnosticsOf(core)),

  /** Logs a fault of the window. */
  reportFault: method('connect', z.object({ text: z.string() }), ({ text }, { core, principal }) =>
    log(
      core,
      'error',
      principal.kind === 'owner'
        ? `window: ${text}`
        : `window of ${principal.name}: ${JSON.stringify(text.slice(0, 4000))}`,
    ),
  ),
};
