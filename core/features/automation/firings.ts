import type { FiringKind, NewFiring } from '#core/adapters/automation/store.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { maskedBytes, maskedValue } from '#core/platform/masks.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import { secretsOf } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';
import type { Form } from './bodies.ts';

/** The table of `signalbox.toml` that holds each kind of binding. */
export const TABLES = { schedule: 'schedules', watch: 'watches', webhook: 'webhooks' } as const;

/** More than a process that is awake can account for. */
const LATE_AFTER_MS = 5000;

/** What a firing asks of the runtime. A timer asks only to wake the session that it names. */
export interface FiringRequest {
  workflow: string;
  trigger: string;
  message: string;
  variables: JsonObject;
  /** The file that goes with it. Its content is stored beside the request. */
  file?: { variable: string; name: string };
  /** The files of a form, by variable. */
  attachments?: Form['files'];
}

/** Attachments as the runtime takes them. `mask` is applied to the text in each. */
export function decoded(
  attachments: Form['files'] = {},
  mask: (text: string) => string = (text) => text,
): Record<string, { name: string; content: Uint8Array }> {
  const files = Object.entries(attachments).map(([variable, { name, base64 }]) => [
    variable,
    { name, content: maskedBytes(Buffer.from(base64, 'base64'), mask) },
  ]);
  return Object.fromEntries(files);
}

/** The id of a firing, and of the session that it starts. It is the same in every process and after every crash. */
export function firingId(kind: FiringKind, name: string, ...occasion: (string | number)[]): string {
  const label = name
    .toLowerCase()
    .replaceAll(/[^a-z0-9]+/g, '-')
    .slice(0, 40);
  return `${kind}-${label}-${sha256(JSON.stringify([name, ...occasion])).slice(0, 16)}`;
}

/** Whether something that fell due at `dueAt` was missed: by a process that started after it, or that slept. */
export function isLate(dueAt: number, now: number, runningSince: number): boolean {
  return dueAt < runningSince || now - dueAt > LATE_AFTER_MS;
}

/** A firing as it is stored, with secrets sealed. */
export function sealedFiring(
  workspace: Workspace,
  { request, content, ...firing }: Omit<NewFiring, 'request'> & { request?: FiringRequest },
): NewFiring {
  const { seal } = secretsOf(workspace).masks;
  const sealed = Object.entries(decoded(request?.attachments, seal)).map(([variable, { name, content }]) => [
    variable,
    { name, base64: Buffer.from(content).toString('base64') },
  ]);
  return {
    ...firing,
    request: request && JSON.stringify(maskedValue({ ...request, attachments: Object.fromEntries(sealed) }, seal)),
    content: content && maskedBytes(content, seal),
  };
}
