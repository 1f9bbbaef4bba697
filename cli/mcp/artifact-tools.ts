import * as z from 'zod';
import type { InputOf, OutputOf } from '#core/api/contract.ts';
import type { CommandLine } from '../command-line.ts';
import type { Answer } from './pages.ts';
import { tool, waitSeconds, waitUntil } from './tool.ts';

type RequestRecord = OutputOf<'runs.overview'>['requests'][number];

export const selector = z
  .string()
  .min(1)
  .optional()
  .describe('An Artifact, or one eval as artifact/eval. Default: all.');

function planFor(selected?: string): Pick<InputOf<'runs.start'>, 'selection' | 'recursive'> {
  if (selected === undefined) return { selection: { kind: 'all' } };
  return {
    selection: selected.includes('/') ? { kind: 'eval', evalId: selected } : { kind: 'artifact', artifactId: selected },
    recursive: true,
  };
}

export const verify = tool({
  description:
    "Verify the project's Artifacts (.artf files), with all that they need: run the tests and model reviews whose files have changed, and reuse the rest. Only the status GREEN means satisfied. A RED or ERROR eval comes with the reason, and `logs` has its whole output. Sign-offs are left in the Signalbox inbox for a person, which gives SIGNOFFS_PENDING.",
  input: z.strictObject({ selector, waitSeconds }),
  annotations: { openWorldHint: true },
  async answer({ selector, waitSeconds }, line, signal) {
    const { id } = await line.call('runs.start', { ...planFor(selector), deferHuman: true });
    return runAnswer(line, id, waitSeconds, signal);
  },
});

/** A Run once it has ended or only a person can move it on, or as it stands after `seconds`. */
export async function runAnswer(line: CommandLine, id: string, seconds: number, signal: AbortSignal): Promise<Answer> {
  const isWorking = ({ status }: RequestRecord): boolean => status === 'RUNNING' || status === 'QUEUED';
  const isOver = async (): Promise<boolean> => {
    const { status, requests } = await line.call('runs.overview', { id });
    return (
      status !== 'RUNNING' || (requests.some((each) => each.status === 'WAITING_HUMAN') && !requests.some(isWorking))
    );
  };
  await waitUntil(isOver, seconds, signal);
  const { status, error, summary, validation, requests } = await line.call('runs.overview', { id });
  const evals = await Promise.all(
    requests.map(async (request) => ({
      evalId: request.evalId,
      title: request.title,
      status: request.status,
      requestId: request.id,
      reused: request.source !== null,
      reason: await reasonOf(line, request),
    })),
  );
  return {
    facts: { runId: id, status, error: error ?? undefined, counts: summary.counts, unmet: validation.obligations },
    list: ['evals', evals.toSorted((a, b) => rankOf(a.status) - rankOf(b.status))],
  };
}

async function reasonOf(line: CommandLine, { id, status, blockedReason }: RequestRecord): Promise<string | undefined> {
  if (status === 'RED' || status === 'ERROR') return line.call('runs.whyFailed', { id });
  const awaitsPerson = status === 'WAITING_HUMAN' || status === 'DEFERRED';
  return awaitsPerson ? 'A person must sign this off in the inbox.' : (blockedReason ?? undefined);
}

export async function projectAnswer(line: CommandLine, selected?: string): Promise<Answer> {
  const { satisfied, obligations, counts, artifacts, evals } = await line.call('artifacts.status', planFor(selected));
  const problems = artifacts.flatMap(({ id, problem }) => (problem ? { artifact: id, problem } : []));
  const shown = evals.map(({ id, title, kind, state, action, reason, changes, last }) => ({
    evalId: id,
    title,
    kind,
    state,
    action,
    reason,
    changes: changes?.summary,
    requestId: last?.requestId,
  }));
  return {
    facts: { satisfied, unmet: obligations, counts, problems },
    list: ['evals', shown.toSorted((a, b) => rankOf(a.state) - rankOf(b.state))],
  };
}

/** Failures come first and passes last, so that the first page is the one that matters. */
function rankOf(state: string): number {
  if (state === 'RED' || state === 'ERROR') return 0;
  return state === 'GREEN' || state === 'PASS' ? 2 : 1;
}
