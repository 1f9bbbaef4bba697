import { statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { codeOf, messageOf } from '#core/domain/basics/errors.ts';
import type { DocumentFormat, Section } from '#core/domain/resources/documents.ts';
import { type Scope, service } from '#core/platform/scope.ts';
import { stampOf } from '#core/platform/storage/files.ts';
import { WorkerPool } from '#core/platform/worker-pool.ts';
import { MAX_DOCUMENT_MB, MAX_MEMORY_MB, MAX_TEXT_CHARS, TIMEOUT_MS, unreadable } from './limits.ts';
import type { readers } from './readers.ts';

type Readers = typeof readers;

const poolOf = service(
  (_scope: Scope) => new WorkerPool('adapters/documents/documents', { maxMemoryMb: MAX_MEMORY_MB }),
);

/**
 * Runs one of `readers` in a worker, within limits of time and memory. Whatever is wrong with the file throws
 * `unreadable-document`, with a message that goes on from the file's name.
 */
export async function readWith<Name extends keyof Readers>(
  scope: Scope,
  name: Name,
  input: Parameters<Readers[Name]>[0],
  signal?: AbortSignal,
): Promise<Awaited<ReturnType<Readers[Name]>>> {
  checkSize(input.bytes.length);
  try {
    return (await poolOf(scope).run({ name, input }, { timeoutMs: TIMEOUT_MS, signal })) as never;
  } catch (error) {
    signal?.throwIfAborted();
    const code = codeOf(error);
    if (code === 'unreadable-document' || code === 'closed') throw error;
    if (code === 'timeout') throw unreadable(`is too large or complex: it was not read within ${TIMEOUT_MS / 1000} s.`);
    if (code === 'too-large') throw unreadable(`is too large: reading it takes over ${MAX_MEMORY_MB} MB of memory.`);
    throw unreadable(`is damaged, or is not what its name says (${messageOf(error).replace(/\.$/, '')}).`);
  }
}

/** The bytes of a document or an image, unless there are too many. */
export function bytesOf(file: string): Promise<Buffer> {
  checkSize(statSync(file).size);
  return readFile(file);
}

/** The documents read last, oldest first, so that reading on or searching again converts nothing. */
const recentOf = service((_scope: Scope) => ({ chars: 0, byVersion: new Map<string, Section[]>() }));

export async function readDocument(
  scope: Scope,
  file: string,
  format: DocumentFormat,
  signal?: AbortSignal,
): Promise<Section[]> {
  const recent = recentOf(scope);
  const version = `${stampOf(statSync(file))} ${file}`;
  const sections =
    recent.byVersion.get(version) ??
    (await readWith(scope, 'sections', { format, bytes: await bytesOf(file) }, signal));
  if (!recent.byVersion.delete(version)) recent.chars += charsOf(sections);
  recent.byVersion.set(version, sections);
  for (const [oldest, dropped] of recent.byVersion) {
    if (recent.chars <= MAX_TEXT_CHARS || oldest === version) break;
    recent.byVersion.delete(oldest);
    recent.chars -= charsOf(dropped);
  }
  return sections;
}

function charsOf(sections: Section[]): number {
  return sections.reduce((sum, { text }) => sum + text.length + 100, 100);
}

function checkSize(bytes: number): void {
  if (bytes > MAX_DOCUMENT_MB * 2 ** 20) throw unreadable(`is too large: it is over ${MAX_DOCUMENT_MB} MB.`);
}
