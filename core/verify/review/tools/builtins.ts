import * as z from 'zod';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { cleanOutput } from '#core/platform/process/output.ts';
import { describeEnding, runProcess } from '#core/platform/process/run.ts';
import type { AgentBuiltinTool, Artifact } from '../../declarations/model.ts';
import { placeOf } from './command.ts';
import { type BoundTool, callFolders, type ToolContext } from './context.ts';
import { ArtifactFiles } from './files.ts';
import { describeGraph } from './graph-text.ts';
import { TEXT_BYTES, textOutput, toolError, type ToolOutput } from './output.ts';

const path = z.string().max(4096).describe('A relative path, with "/" between its parts.');
const start = path.describe('The folder or file to start from. Leave it out for the whole Artifact.').optional();
const pattern = z.string().min(1).max(4096);
const upTo = (max: number, description: string): z.ZodOptional<z.ZodInt> =>
  z.int().min(1).max(max).describe(description).optional();
const paging = {
  offset: z.int().min(0).describe('How many entries to skip.').optional(),
  limit: upTo(200, 'How many entries to give. Default: 200.'),
};

/** A built-in, with its usual description. Its paths start at `owner`. */
export function bindBuiltin(context: ToolContext, owner: Artifact, { builtin, args }: AgentBuiltinTool): BoundTool {
  const files = new ArtifactFiles(context.core, context.project, owner, context.signal);
  const [fixed, heading] = args ?? [];
  const where = fixed === undefined || fixed === '' ? owner.name : `${fixed} in ${owner.name}`;
  switch (builtin) {
    case 'read':
      if (fixed !== undefined) return tool(`Read ${where}.`, {}, () => files.text(fixed));
      return tool(
        `Read numbered lines of a text file in ${where}. Continue from nextOffset.`,
        {
          path,
          offset: z.int().min(1).describe('The first line, counted from 1.').optional(),
          limit: upTo(500, 'How many lines to give. Default: 80.'),
        },
        (input) => files.read(input.path, input.offset, input.limit),
      );
    case 'list':
      if (fixed !== undefined)
        return tool(`List ${where}.`, paging, (input) => files.list(fixed, input.offset, input.limit));
      return tool(`List a folder of ${where}.`, { path: start, ...paging }, (input) =>
        files.list(input.path, input.offset, input.limit),
      );
    case 'glob':
      return tool(
        `Find files in ${where} by path. * stays within a folder, and ** crosses folders.`,
        { pattern, path: start },
        (input) => files.glob(input.path, input.pattern),
      );
    case 'grep':
      return tool(
        `Find the lines in ${where} that match a regular expression. It has no lookaround or backreferences.`,
        {
          pattern,
          path: start,
          glob: pattern.describe('Search only the files that match this glob.').optional(),
          caseInsensitive: z.boolean().optional(),
          maxResults: upTo(200, 'Default: 200.'),
        },
        (input) => files.grep(input),
      );
    case 'view_image':
      return tool(`Look at a PNG, JPEG or WebP image in ${where}.`, { path }, (input) => files.image(input.path));
    case 'section':
      if (heading !== undefined)
        return tool(`Read "${heading}" from ${where}.`, {}, () => files.section(fixed ?? '', heading));
      return tool(
        `Read one section of ${where}.`,
        { heading: z.string().min(1).describe('Its exact heading, without the # marks.') },
        (input) => files.section(fixed ?? '', input.heading),
      );
    case 'help':
      return tool(`Show the help of ${args?.join(' ')}.`, {}, () => help(context, owner, args ?? []));
    case 'graph':
      return tool('Show the project’s Artifacts, their criteria and their relations.', {}, () =>
        textOutput(describeGraph(context.project)),
      );
  }
}

function tool<Shape extends z.ZodRawShape>(
  description: string,
  shape: Shape,
  run: (input: z.output<z.ZodObject<Shape>>) => ToolOutput | Promise<ToolOutput>,
): BoundTool {
  const input = z.strictObject(shape);
  const { $schema: _dialect, ...inputSchema } = z.toJSONSchema(input);
  return { description, inputSchema: inputSchema as JsonObject, run: async (args) => run(input.parse(args)) };
}

async function help(context: ToolContext, owner: Artifact, [program = '', ...rest]: string[]): Promise<ToolOutput> {
  await using folders = callFolders(context);
  const { ending, stdout, stderr, truncated } = await runProcess({
    ...placeOf(context, owner, { command: program }),
    args: [...rest, '--help'],
    env: folders.env,
    timeoutMs: 10_000,
    captureBytes: TEXT_BYTES,
    signal: context.signal,
  });
  if (ending.kind !== 'exited' || ending.exitCode !== 0) throw toolError(describeEnding(ending));
  if (truncated.stdout || truncated.stderr || stdout.length + stderr.length > TEXT_BYTES) {
    throw toolError('The help is longer than 64 KiB.');
  }
  return textOutput(cleanOutput(stdout) + cleanOutput(stderr));
}
