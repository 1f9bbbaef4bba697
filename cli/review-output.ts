import { InvalidArgumentError } from 'commander';
import { messageOf } from '#core/domain/basics/errors.ts';
import { isObject, type JsonObject, parseJson } from '#core/domain/basics/json.ts';
import type { CallOutput } from '#core/verify/review/toolbox.ts';
import type { CommandLine } from './command-line.ts';
import { printable } from './printable.ts';

export function jsonObjectOption(text: string): JsonObject {
  let value: unknown;
  try {
    value = parseJson(text);
  } catch (error) {
    throw new InvalidArgumentError(`It is not JSON: ${messageOf(error)}.`);
  }
  if (!isObject(value)) throw new InvalidArgumentError('It must be a JSON object.');
  return value;
}

export function printToolOutput(line: CommandLine, output: CallOutput): void {
  const blocks = output.content.map((block) => {
    if (block.type === 'image') return `[${block.mimeType} image; --json gives its data]`;
    return block.type === 'text' ? block.text.replace(/\n$/, '') : JSON.stringify(block.data, null, 2);
  });
  const text = [...blocks, ...(output.detail ? [output.detail] : [])].join('\n');
  if (output.isError && !line.json) console.error(printable(text));
  else line.print(output, () => text);
}
