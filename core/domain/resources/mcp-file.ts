import { messageOf, orNothing, SignalboxError } from '../basics/errors.ts';
import { isObject, type JsonObject } from '../basics/json.ts';

export const MCP_FILE = '.mcp.json';

/** Most editors list servers under the first of these, and VS Code under the second. */
export const SERVER_TABLES = ['mcpServers', 'servers'];

const COMMENT = /("(?:[^"\\\n]|\\.)*"?)|\/\/[^\r\n]*|\/\*[^]*?(?:\*\/|$)/g;
const LAST_COMMA = /("(?:[^"\\\n]|\\.)*"?)|,(?=\s*[}\]])/g;

export function mcpFileError(message: string): SignalboxError {
  return new SignalboxError('invalid-mcp-config', message);
}

/** Takes comments and trailing commas, as editors do. `origin` names the text in an error. */
export function parseJsonObject(text: string, origin: string): JsonObject {
  const blanked = (match: string, literal?: string): string => literal ?? match.replace(/[^\r\n]/g, ' ');
  let value: unknown;
  try {
    value = JSON.parse(text.replace(COMMENT, blanked).replace(LAST_COMMA, blanked));
  } catch (error) {
    // The engine may quote the text, which can hold a key.
    const cause = messageOf(error).replace(/, (\.\.\.)?".*/s, '');
    throw mcpFileError(`${origin} is not valid JSON: ${cause}.`);
  }
  if (!isObject(value)) throw mcpFileError(`${origin} must hold a JSON object.`);
  return value;
}

/**
 * The entries of a `.mcp.json`, unchecked, so that a bad one does not stop the others. Trust and masking read the file
 * with this too, so that they see just what would run.
 */
export function serverEntriesIn(text: string | undefined): JsonObject {
  const file = text?.trim() ? parseJsonObject(text.trim(), MCP_FILE) : {};
  const tables = SERVER_TABLES.filter((key) => key in file);
  const broken = tables.find((key) => !isObject(file[key]));
  if (broken) throw mcpFileError(`"${broken}" in ${MCP_FILE} must map names to servers.`);
  const stray =
    tables.length === 0 &&
    Object.keys(file).find((key) => /"(command|url)":/.test(JSON.stringify({ [key]: file[key] })));
  if (stray) throw mcpFileError(`${MCP_FILE} has a server under "${stray}". Put its servers under "mcpServers".`);
  return Object.fromEntries(tables.reverse().flatMap((key) => Object.entries(file[key] as JsonObject)));
}

/** No entries for a file that is broken, from which nothing runs. Settings and `doctor` report it. */
export function readableEntriesIn(text: string | undefined): JsonObject {
  return orNothing(() => serverEntriesIn(text)) ?? {};
}
