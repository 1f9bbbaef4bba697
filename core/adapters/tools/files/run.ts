import { codeOf, messageOf } from '#core/domain/basics/errors.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import type { FileToolResult } from '../tool.ts';
import { editFile, removeFile, transferFile, writeFile } from './change.ts';
import type { FileToolContext } from './context.ts';
import { glob, grep, ls } from './find.ts';
import { readFile } from './read.ts';

type FileTool = (args: JsonObject, context: FileToolContext) => FileToolResult | Promise<FileToolResult>;

const TOOLS: Record<string, FileTool> = {
  ls,
  read_file: (args, context) => readFile(withFilePath(args), context),
  write_file: (args, context) => writeFile(withFilePath(args), context),
  edit_file: (args, context) => editFile(withFilePath(args), context),
  glob,
  grep,
  search: async (args, context) => (await import('./search/search.ts')).search(args, context),
  copy_file: (args, context) => transferFile('copy_file', args, context),
  move_file: (args, context) => transferFile('move_file', args, context),
  remove_file: removeFile,
};

/**
 * Runs a call that the kernel has allowed, changing nothing: `changes` says what to do. For a script, `isError`
 * means that its promise rejects; a missing file and the like reach it as ordinary text that starts with `Error`.
 * Throws only when `signal` aborts.
 */
export async function runFileTool(name: string, args: JsonObject, context: FileToolContext): Promise<FileToolResult> {
  const tool = TOOLS[name];
  if (!tool) throw new Error(`'${name}' is not a file tool.`);
  try {
    return await tool(args, context);
  } catch (error) {
    context.signal.throwIfAborted();
    const code = codeOf(error);
    if (code === undefined) throw error;
    // What follows the cause in a system error is the real path.
    const message = /^E[A-Z0-9]+$/.test(code)
      ? `${name} failed (${messageOf(error).split(',')[0]}).`
      : messageOf(error);
    const isPlainText = context.forScript && !['invalid-arguments', 'too-large', 'unreadable-file'].includes(code);
    return { text: `Error: ${message}`, ...(!isPlainText && { isError: true }) };
  }
}

function withFilePath(args: JsonObject): JsonObject {
  return { ...args, file_path: args.file_path ?? args.path ?? null };
}
