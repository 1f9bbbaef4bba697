import { existsSync } from 'node:fs';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { cleanOutput, logsIn, readRange, type Stream } from '#core/platform/process/output.ts';
import { redactorOf } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { storeFor } from '../store/announcer.ts';
import { showRequest } from './views.ts';

const TAIL_BYTES = 2000;

/** A stretch of a log. Offsets are in bytes. */
export interface LogPage {
  text: string;
  offset: number;
  /** Where to read on from. */
  nextOffset: number;
  size: number;
  /** Whether more may yet be written. */
  live: boolean;
  /** `audit` is the first 128 KiB, kept with the result, for when the raw log is gone. */
  source: 'log' | 'audit' | 'none';
}

/** Reads up to `length` bytes of the log that answers a request, from `offset` or else at its end. Secrets are masked. */
export function readLog(
  workspace: Workspace,
  requestId: string,
  { stream, offset, length }: { stream: Stream; offset?: number; length: number },
): LogPage {
  const request = showRequest(workspace, requestId);
  const live = ['QUEUED', 'RUNNING', 'WAIT_DEPENDENCY'].includes(request.status) && request.completedAt === null;
  const path = request.executionId && logsIn(storeFor(workspace).folderOf(request.executionId))[stream];
  const saved = request.result?.[stream];
  const audit = Buffer.from(typeof saved === 'string' ? saved : '');
  const raw = path && existsSync(path) ? path : undefined;
  const read = (from: number, count: number): { bytes: Buffer; size: number } =>
    raw ? readRange(raw, from, count) : { bytes: audit.subarray(from, from + count), size: audit.length };

  const from = offset ?? Math.max(0, read(0, 0).size - length);
  const { bytes, size } = read(from, length);
  // Whole lines where possible, so that no character, colour code or secret is cut in two.
  const start = offset === undefined && from > 0 ? bytes.subarray(0, -1).indexOf('\n') + 1 : 0;
  const end = from + bytes.length < size ? endOfWholeText(bytes) : live ? endOfCharacters(bytes) : bytes.length;
  return {
    text: redactorOf(workspace)(cleanOutput(bytes.subarray(start, end))),
    offset: from + start,
    nextOffset: from + end,
    size,
    live,
    // A stream that stays silent has no file.
    source: !raw && audit.length > 0 ? 'audit' : path && request.profile.kind === 'runtime' ? 'log' : 'none',
  };
}

/** Why a request is RED or ERROR, in a few lines. */
export function whyItFailed(workspace: Workspace, requestId: string): string {
  const { result, profile, error, errorCode } = showRequest(workspace, requestId);
  const lines = [
    result ? `The command exited with code ${JSON.stringify(result.exitCode)}.` : `${errorCode}: ${error}`,
  ];
  if (result && profile.kind !== 'runtime') {
    const { verdict: _, ...findings }: JsonObject = result;
    return Object.keys(findings).length > 0
      ? `Findings: ${JSON.stringify(findings)}`
      : 'The reviewer gave no findings.';
  }
  for (const stream of ['stdout', 'stderr'] as const) {
    const { text, offset } = readLog(workspace, requestId, { stream, length: TAIL_BYTES });
    if (text.trim() !== '') lines.push(`${offset > 0 ? `The end of ${stream}` : stream}:`, text.trimEnd());
  }
  return lines.join('\n');
}

function endOfWholeText(bytes: Buffer): number {
  return bytes.lastIndexOf('\n') + 1 || endOfCharacters(bytes) || bytes.length;
}

/** The length without a last character that is still incomplete. */
function endOfCharacters(bytes: Buffer): number {
  const last = bytes.findLastIndex((byte) => byte >> 6 !== 0b10);
  const width = Math.clz32(~((bytes[last] ?? 0) << 24));
  return last >= 0 && last + width > bytes.length ? last : bytes.length;
}
