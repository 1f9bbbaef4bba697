import { join } from 'node:path';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { error, errorInFile, formatDiagnostic, pointAt, type Diagnostic } from '#core/domain/workflow/diagnostics.ts';
import { service } from '#core/platform/scope.ts';
import { watchedFile } from '#core/platform/watched-file.ts';
import type { Workspace } from '../core.ts';
import type { ConfigDocument } from './config-schema.ts';

export const CONFIG_FILE = 'signalbox.toml';

/** `signalbox.toml`, under its own key names, with the defaults applied. */
export interface Config extends ConfigDocument {
  limits: ConfigDocument['limits'] & { delegation_depth: number; parallel_children: number; parallel_sessions: number };
}

export type Webhook = Config['webhooks'][string];

export interface ConfigReading {
  /** The defaults when there is no file, or there are diagnostics. */
  config: Config;
  diagnostics: Diagnostic[];
}

const DEFAULTS: Config = {
  mounts: {},
  guarantees: [],
  tools: {},
  connections: {},
  limits: { delegation_depth: 3, parallel_children: 4, parallel_sessions: 32 },
  workflows: {},
  decisions: {},
  notify: {},
  hooks: {},
  callbacks: {},
  schedules: {},
  watches: {},
  webhooks: {},
};

const readerOf = service((workspace: Workspace) =>
  watchedFile(join(workspace.root, CONFIG_FILE), readConfigText, async (problem) => ({
    config: DEFAULTS,
    diagnostics: [errorInFile(CONFIG_FILE, problem)],
  })),
);

/** The file as it is now, whether or not the folder is trusted. The same object until the file changes. */
export async function readConfig(workspace: Workspace): Promise<ConfigReading> {
  const reading = await readerOf(workspace)();
  for (const { openapi } of Object.values(reading.config.connections))
    if (openapi) descriptionFilesOf(workspace).add(openapi);
  return reading;
}

/** The OpenAPI files that the folder has named since it was opened. They say what a granted tool does, so they are rules. */
export const descriptionFilesOf = service((_workspace: Workspace) => new Set<string>());

/** Like `readConfig`, but a file with errors throws `invalid-config`. */
export async function configOf(workspace: Workspace): Promise<Config> {
  const { config, diagnostics } = await readConfig(workspace);
  if (diagnostics.length > 0) throw new SignalboxError('invalid-config', diagnostics.map(formatDiagnostic).join('\n'));
  return config;
}

export async function readConfigText(text: string | undefined): Promise<ConfigReading> {
  if (text === undefined) return { config: DEFAULTS, diagnostics: [] };
  const { parseConfig } = await import('./config-schema.ts');
  const parsed = parseConfig(CONFIG_FILE, text);
  if (parsed.ok)
    return { config: { ...parsed.value, limits: { ...DEFAULTS.limits, ...parsed.value.limits } }, diagnostics: [] };
  const diagnostics = parsed.diagnostics.map((at) => ({
    ...error(at.path, at.message),
    file: at.file,
    ...pointAt(at),
  }));
  return { config: DEFAULTS, diagnostics };
}
