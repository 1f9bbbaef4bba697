import { parentPort, workerData } from 'node:worker_threads';
import { shrinkStep } from '#core/adapters/journal/shrink.ts';
import { toErrorData } from '#core/domain/basics/errors.ts';
import { parseRecording, type Recording } from '#core/domain/session/recording.ts';
import { type ParsedWorkflow, parseWorkflow } from '#core/domain/workflow/parse.ts';
import type { Reply, Request, Setup } from '#core/workspace/background/background.ts';
import { Core, type Workspace } from '#core/workspace/core.ts';
import { exportSession } from '../archive/export.ts';
import { importSession } from '../archive/import.ts';
import { summariseWorkflows } from '../checks/summaries.ts';
import { validateInWorkspace } from '../checks/validation.ts';

const TASKS = {
  summariseWorkflows,
  validateInWorkspace,
  exportSession,
  importSession,
  shrinkStep,
  parseRecording: (_: Workspace, text: string, file: string): Recording => parseRecording(text, file),
  parseWorkflow(_: Workspace, text: string, slug: string): Omit<ParsedWorkflow, 'locate' | 'place'> {
    const { workflow, draft, diagnostics } = parseWorkflow(text, slug);
    return { workflow, draft, diagnostics };
  },
};

export type Tasks = typeof TASKS;

const { root, kind, env }: Setup = workerData;
let trusted = false;
const workspace = new Core({ kind, trusts: () => trusted }, env).open(root);

async function answer(request: Request): Promise<Reply> {
  trusted = request.trusted;
  try {
    const task = TASKS[request.task] as (workspace: Workspace, ...args: unknown[]) => unknown;
    return { result: await task(workspace, ...request.args) };
  } catch (error) {
    return { error: toErrorData(error) };
  }
}

// Replies go out in the order of the requests.
let queue = Promise.resolve();
parentPort?.on('message', (request: Request) => {
  queue = queue.then(async () => parentPort?.postMessage(await answer(request)));
});
