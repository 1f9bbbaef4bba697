import { realpath } from 'node:fs/promises';
import { resolve, sep } from 'node:path';
import * as z from 'zod';
import { jsonValue } from '#core/domain/basics/json-shapes.ts';
import { parseJson } from '#core/domain/basics/json.ts';
import { decode } from '#core/platform/storage/files.ts';
import { imageBlock, readImage } from './image.ts';
import { type Block, KIB, MIB, TEXT_BYTES, toolError, type ToolOutput } from './output.ts';

const jsonBytes = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

const block = z.union([
  z.strictObject({
    type: z.literal('text'),
    text: z.string().refine((text) => Buffer.byteLength(text) <= TEXT_BYTES, 'a text block is over 64 KiB'),
  }),
  z.strictObject({
    type: z.literal('json'),
    data: jsonValue.refine((data) => jsonBytes(data) <= 512 * KIB, 'a json block is over 512 KiB'),
  }),
  z.strictObject({ type: z.literal('image'), mimeType: z.string(), data: z.base64() }),
  z.strictObject({ type: z.literal('image'), mimeType: z.string(), path: z.string() }),
]);

const response = z
  .strictObject({ content: z.array(block).min(1).max(32), isError: z.boolean().optional() })
  .refine(
    ({ content: [first, ...rest], isError }) =>
      !isError || (rest.length === 0 && first?.type === 'text' && first.text.trim() !== ''),
    'an error has exactly one text block, which is not blank',
  );

/** Checks what a `json` tool printed, and loads the images that it left in `outputDir`. Throws what is wrong. */
export async function parseResponse(stdout: Buffer, outputDir: string): Promise<ToolOutput> {
  const parsed = response.safeParse(parseJson(decode(stdout)));
  if (!parsed.success) throw toolError(z.prettifyError(parsed.error));
  const content: Block[] = [];
  for (const each of parsed.data.content) {
    if (each.type !== 'image') content.push(each);
    else if ('data' in each) content.push(imageBlock(Buffer.from(each.data, 'base64'), each.mimeType));
    else content.push(await readImage(await under(outputDir, each.path), each.mimeType));
  }
  if (jsonBytes(content) > 8 * MIB) throw toolError('The result is over 8 MiB.');
  return { content, ...(parsed.data.isError && { isError: true }) };
}

async function under(folder: string, path: string): Promise<string> {
  const real = await realpath(resolve(folder, path));
  if (!real.startsWith((await realpath(folder)) + sep)) throw toolError('An image path is outside outputDir.');
  return real;
}
