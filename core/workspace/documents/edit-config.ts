import { SignalboxError } from '#core/domain/basics/errors.ts';
import { formatTomlDiagnostic, type TomlDiagnostic } from '#core/domain/basics/toml.ts';
import { type ConfigDocument, parseConfig } from '../config/config-schema.ts';
import { CONFIG_FILE } from '../config/config.ts';
import type { Workspace } from '../core.ts';
import { readDocument, saveOrThrow } from './files.ts';

/** Saves what a form makes of `signalbox.toml`. Throws `invalid-config` if the file has a fault, or would get one. */
export function editConfig(workspace: Workspace, edit: (text: string, config: ConfigDocument) => string): void {
  const { text, version } = readDocument(workspace, CONFIG_FILE);
  const edited = edit(text, parsed(text, formatTomlDiagnostic));
  editedConfig(edited);
  saveOrThrow(workspace, [{ path: CONFIG_FILE, text: edited, replaces: version }]);
}

/** Reads a text that is not saved yet, and so has no line for a fault to point to. */
export function editedConfig(text: string): ConfigDocument {
  return parsed(text, ({ path, message }) => `${path}: ${message}`);
}

function parsed(text: string, describe: (fault: TomlDiagnostic) => string): ConfigDocument {
  const result = parseConfig(CONFIG_FILE, text);
  if (result.ok) return result.value;
  throw new SignalboxError('invalid-config', result.diagnostics.map(describe).join('\n'));
}
