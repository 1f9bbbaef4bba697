import type { JsonObject } from '#core/domain/basics/json.ts';
import type { ToolDefinition } from '#core/domain/session/model.ts';

const string = { type: 'string' };
const integer = { type: 'integer' };
const boolean = { type: 'boolean' };

function define(name: string, description: string, required: JsonObject, optional: JsonObject = {}): ToolDefinition {
  const names = Object.keys(required);
  const properties = { ...required, ...optional };
  return {
    name,
    description,
    inputSchema: { type: 'object', properties, ...(names.length > 0 && { required: names }) },
  };
}

/** Sent with every model request, so each word has to earn its place. */
export const FILE_TOOLS: readonly ToolDefinition[] = [
  define('ls', 'List a folder (default /).', {}, { path: string }),
  define(
    'read_file',
    'Read text, PDF, Office, email or an image. Skips offset lines, gives limit (default 100).',
    { file_path: string },
    { offset: integer, limit: integer, column: integer, encoding: string },
  ),
  define('write_file', 'Create or overwrite a file. Binary types take base64.', { file_path: string, content: string }),
  define(
    'edit_file',
    'Replace exact text (no line numbers). It must be unique unless replace_all.',
    { file_path: string, old_string: string, new_string: string },
    { replace_all: boolean, encoding: string },
  ),
  define('glob', 'Find files by pattern, like **/*.md.', { pattern: string }, { path: string }),
  define(
    'grep',
    'Find literal text (not a regex) in files.',
    { pattern: string },
    {
      path: string,
      glob: string,
      max_count: integer,
      encoding: string,
      output_mode: { ...string, enum: ['content', 'files_with_matches', 'count'] },
    },
  ),
  define('copy_file', 'Copy one file.', { source: string, destination: string }, { overwrite: boolean }),
  define('move_file', 'Move one file.', { source: string, destination: string }, { overwrite: boolean }),
  define('remove_file', 'Delete one file.', { file_path: string }),
  define(
    'search',
    'Find the passages in files and documents that best match some words, in any order or form. Gives each with its file and line.',
    { query: string },
    { path: string, limit: integer },
  ),
];

export function isFileTool(name: string): boolean {
  return FILE_TOOLS.some((tool) => tool.name === name);
}
