import * as z from 'zod';
import { codeOf, messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { normalisePath } from '#core/domain/resources/paths.ts';
import type { PathAccess } from '#core/domain/resources/resources.ts';
import { type AgentFiles, fileError, type Location } from './agent-files.ts';

/** The most that the model is shown of one call. File tools cut their result rather than offload it. */
export const MAX_RESULT_CHARS = 79_000;

export interface FileToolContext {
  files: AgentFiles;
  /** Whether a listing or search may show this normalised path, a file's unless it says otherwise. */
  isVisible: (path: string, kind?: 'file' | 'folder') => boolean;
  /** A script or hook gets whole, plain text; the model gets numbered lines of a bounded size. */
  forScript: boolean;
  signal: AbortSignal;
}

/** Small models often quote numbers and booleans. */
export const count: z.ZodType<number> = z.coerce.number().int().nonnegative();
export const flag: z.ZodType<boolean> = z.union([z.boolean(), z.stringbool()], 'expected true or false').default(false);

export const encoding: z.ZodType<string | undefined> = z
  .string()
  .transform((label, context) => {
    try {
      return new TextDecoder(label).encoding;
    } catch {
      context.addIssue('expected a name such as "windows-1252", "shift_jis" or "utf-16le"');
      return z.NEVER;
    }
  })
  .optional();

/** Whether a message says what is wrong with a file's content, and goes on from the file's name. */
export function isContentError(error: unknown): boolean {
  return codeOf(error) === 'not-text' || codeOf(error) === 'unreadable-document';
}

export async function naming<T>(path: string, read: () => Promise<T>): Promise<T> {
  try {
    return await read();
  } catch (error) {
    throw isContentError(error) ? new SignalboxError('unreadable-file', `'${path}' ${messageOf(error)}`) : error;
  }
}

/** Resolves a path as a call spelled it. */
export function locate(files: AgentFiles, given: string, access: PathAccess): Location {
  const path = normalisePath(given);
  if (path === undefined) throw fileError(`'${given}' is outside the workspace.`);
  return files.resolve(path, access);
}

export function locateFile(files: AgentFiles, given: string, access: PathAccess): Location & { size: number } {
  const location = locate(files, given, access);
  if (location.kind === 'folder') throw fileError(`'${given}' is a folder, not a file.`);
  if (!location.stats) throw fileError(`File '${given}' not found.`);
  return { ...location, size: location.stats.size };
}

export function formatSize(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 2 ** 20 ? `${(bytes / 1024).toFixed(1)} KB` : `${(bytes / 2 ** 20).toFixed(1)} MB`;
}
