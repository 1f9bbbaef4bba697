import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { pace } from '#core/platform/pace.ts';
import { service } from '#core/platform/scope.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import { WorkerPool } from '#core/platform/worker-pool.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { parseArguments } from '../../arguments.ts';
import type { FileToolResult } from '../../tool.ts';
import { mountWritesOf } from '../agent-files.ts';
import { count, type FileToolContext, locate } from '../context.ts';
import { Output, walksFrom } from '../find.ts';
import type { Answer, Query } from './search.worker.ts';

const MAX_RESULTS = 30;

const searchArguments = z.object({
  query: z
    .string()
    .max(1000)
    .regex(/[\p{L}\p{N}]/u, 'expected some words'),
  path: z.string().default('/'),
  limit: count.refine((limit) => limit > 0 && limit <= MAX_RESULTS, `expected 1 to ${MAX_RESULTS}`).default(8),
});

const indexerOf = service(({ core, root, machine }: Workspace) => {
  // The index of a process's own copy goes with the copy.
  const folder = machine ? join(root, 'sessions', '.search') : join(core.home, 'search');
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const workerData = join(folder, `${sha256(root).slice(0, 16)}.db`);
  return new WorkerPool<Query, Answer | undefined>('adapters/tools/files/search/search', {
    keepsState: true,
    workerData,
  });
});

/** The best passages for some words, among the files that the caller may read. One index serves every state. */
export async function search(args: JsonObject, context: FileToolContext): Promise<FileToolResult> {
  const { files, isVisible, signal } = context;
  const { query, path, limit } = parseArguments('search', searchArguments, args);
  const walks = walksFrom(locate(files, path, 'search'), '**', context);
  const asked: Query = {
    text: query,
    mounts: walks.filter(({ secrets }) => secrets),
    session: walks.filter(({ secrets }) => !secrets),
    limit,
    hidden: new Set(),
    mountWrites: mountWritesOf(files.workspace).count,
  };
  for (;;) {
    const answer = await indexerOf(files.workspace).run(asked, { signal });
    if (!answer) continue;
    const shown: Answer['passages'] = [];
    for (const passage of answer.passages) {
      await pace();
      if (isVisible(passage.path) && files.find(passage.path)) shown.push(passage);
      else asked.hidden.add(passage.path);
      if (shown.length === limit) break;
    }
    if (shown.length < limit && answer.passages.length === asked.limit) {
      asked.limit *= 16;
      continue;
    }
    const output = new Output(context);
    for (const { path, line, section, text } of shown) {
      output.add(`/${path}:${line}${section ? ` (${section})` : ''}\n${text.trimEnd().replaceAll(/^(?=.)/gm, '  ')}`);
    }
    for (const { path, problem } of answer.problems) if (isVisible(path)) output.miss(path, problem);
    return output.result(`No passages found for '${query}'`);
  }
}
