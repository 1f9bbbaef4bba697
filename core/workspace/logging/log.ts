import { appendFileSync, mkdirSync, renameSync, statSync } from 'node:fs';
import { homedir, release } from 'node:os';
import { dirname, join } from 'node:path';
import { codeOf, orNothing } from '#core/domain/basics/errors.ts';
import { maskedValue, Masks } from '#core/platform/masks.ts';
import { readRange } from '#core/platform/process/output.ts';
import { secretsIn } from '#core/platform/secrets.ts';
import manifest from '../../../package.json' with { type: 'json' };
import { secretsOf } from '../config/secrets.ts';
import type { Core } from '../core.ts';
import { keysOf } from '../settings/keys.ts';

const MAX_LOG_BYTES = 1_000_000;
const MAX_ENTRY_LENGTH = 8000;
const LINES_IN_DIAGNOSTICS = 200;

export function logFileOf(core: Core): string {
  return join(core.home, 'logs', 'signalbox.log');
}

function redactorFor(core: Core): (text: string) => string {
  const open = core.workspaces.map((workspace) => secretsOf(workspace).masks);
  const all = open.length > 0 ? open : [new Masks([...secretsIn(core.env), ...keysOf(core).all()])];
  return (text) => all.reduce((masked, masks) => masks.redact(masked), text);
}

/** Adds a line of JSON to the log, with secrets masked. The last full file is kept beside it. */
export function log(core: Core, level: 'info' | 'error', subject: unknown, fields: Record<string, unknown> = {}): void {
  // That is how work ends when it outlives its workspace, and no fault.
  if (codeOf(subject) === 'closed') return;
  const file = logFileOf(core);
  try {
    const message = subject instanceof Error ? (subject.stack ?? subject.message) : String(subject);
    const redact = redactorFor(core);
    const entry = maskedValue({ message, ...fields }, (text) => redact(text).slice(0, MAX_ENTRY_LENGTH));
    const line = `${JSON.stringify({ time: new Date().toISOString(), level, ...entry })}\n`;
    core.logLines.emit(line);
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats) mkdirSync(dirname(file), { recursive: true });
    // On Windows, a reader can hold the file. The next line tries again.
    else if (stats.size > MAX_LOG_BYTES) orNothing(() => renameSync(file, `${file}.old`));
    appendFileSync(file, line, { mode: 0o600 });
  } catch {
    // A full disk must not turn the report of one fault into another.
  }
}

/** A long-lived host outlives a fault in one task: the journal holds all that matters. */
export function logUncaughtErrors(core: Core): void {
  process.on('uncaughtException', (error) => log(core, 'error', error));
  process.on('unhandledRejection', (error) => log(core, 'error', error));
}

/** What a bug report needs, with no secret and no user name in it. */
export function diagnosticsOf(core: Core): string {
  const { node, electron } = process.versions;
  const recent = readRange(logFileOf(core), 0, Infinity)
    .bytes.toString()
    .trimEnd()
    .split('\n')
    .slice(-LINES_IN_DIAGNOSTICS);
  const lines = [
    `Signalbox ${manifest.version} (${core.host.kind})`,
    `${process.platform} ${release()} ${process.arch}, Node ${node}${electron ? `, Electron ${electron}` : ''}`,
    `State directory: ${core.home}`,
    `Keys are kept in: ${keysOf(core).hasKeychain ? 'the system keychain' : 'an owner-only file'}`,
    ...core.workspaces.map(({ root, trusted }) => `Workspace: ${root} (${trusted ? 'trusted' : 'not trusted'})`),
    '',
    ...recent,
  ];
  const text = redactorFor(core)(lines.join('\n'));
  const inJson = JSON.stringify(homedir()).slice(1, -1);
  return homedir().length > 1 ? text.replaceAll(inJson, '~').replaceAll(homedir(), '~') : text;
}
