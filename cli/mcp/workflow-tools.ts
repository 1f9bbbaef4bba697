import * as z from 'zod';
import type { OutputOf } from '#core/api/contract.ts';
import { jsonObject } from '#core/api/requests/session-inputs.ts';
import { fold } from '#core/domain/session/fold.ts';
import { outcomeOf } from '#core/domain/session/outcome.ts';
import { countProblems } from '#core/domain/workflow/diagnostics.ts';
import type { CommandLine } from '../command-line.ts';
import type { Answer } from './pages.ts';
import { READS, tool, waitSeconds, waitUntil } from './tool.ts';

const workflow = z.string().describe("The workflow's slug, which is the name of its folder in workflows/.");

async function slugsFor({ call }: CommandLine, named?: string): Promise<string[]> {
  const every = named === undefined ? await call('workflows.slugs', {}) : [];
  return every.length > 0 ? every : [await call('workflows.choose', { named })];
}

export const validate = tool({
  description:
    'Check a workflow as it is saved, with its scripts, cases and grants, without running it. Call it after every edit under workflows/. Each diagnostic has a file, line, column and message. With no workflow, it checks and lists them all.',
  input: z.strictObject({ workflow: workflow.optional() }),
  annotations: READS,
  async answer(input, line) {
    const slugs = await slugsFor(line, input.workflow);
    const results = await Promise.all(slugs.map((workflow) => line.call('workflows.validate', { workflow })));
    // A problem of the workspace comes with every workflow, and is listed once.
    const all = results.flatMap(({ diagnostics }) => diagnostics);
    const diagnostics = [...new Map(all.map((each) => [JSON.stringify(each), each])).values()];
    return {
      facts: { valid: results.every(({ valid }) => valid), ...countProblems(diagnostics), workflows: slugs },
      list: ['diagnostics', diagnostics],
    };
  },
});

export const test = tool({
  description:
    "Replay a workflow's cases (tests/*.test.yaml) from their recordings, through the real kernel and hooks. No model is called and nothing outside changes; a case with no recording fails. With no workflow, it replays those of all. Pass a failed case's sessionId to `logs` to see what happened.",
  input: z.strictObject({
    workflow: workflow.optional(),
    filter: z.string().optional().describe('Only the cases whose path has this in it.'),
  }),
  annotations: { destructiveHint: false, idempotentHint: true, openWorldHint: false },
  async answer({ workflow: named, filter }, line, signal) {
    const results: (OutputOf<'cases.run'>['results'][number] & { workflow: string })[] = [];
    for (const workflow of await slugsFor(line, named)) {
      signal.throwIfAborted();
      const cancel = (): void => void line.call('cases.cancel', { workflow }).catch(() => {});
      signal.addEventListener('abort', cancel);
      const suite = await line.call('cases.run', { workflow, mode: 'replay', filter });
      signal.removeEventListener('abort', cancel);
      results.push(...suite.results.map((result) => ({ workflow, ...result })));
    }
    const [passed, failed, skipped] = (['passed', 'failed', 'skipped'] as const).map(
      (is) => results.filter(({ verdict }) => verdict.status === is).length,
    );
    return {
      facts: { passed, failed, skipped, ...(results.length === 0 && { note: 'No case ran, so nothing was shown.' }) },
      list: [
        'cases',
        results.map(({ workflow, file, title, verdict, sessionId }) => ({
          workflow,
          file,
          title,
          ...verdict,
          sessionId,
        })),
      ],
    };
  },
});

export const run = tool({
  description:
    "Run one turn of a workflow for real: it calls the configured model, which may cost money, and the tools that the workflow grants, which may change things. It returns when the session finishes or parks. A parked session's `pending` says what it waits for. Only a person can decide or sign off, in the Signalbox inbox: tell them.",
  input: z.strictObject({
    workflow,
    message: z.string().regex(/\S/, 'must not be empty').describe('What the workflow is asked to do.'),
    variables: jsonObject.optional().describe('The values that the trigger requires.'),
    trigger: z.string().default('manual'),
    session: z
      .string()
      .optional()
      .describe('Continue this session. One that waits for a decision answers the message, and stays where it is.'),
    recording: z
      .string()
      .optional()
      .describe('Take the replies from tests/<recording>.recording.yaml, with no model. Mounts are still written.'),
    waitSeconds,
  }),
  annotations: { destructiveHint: true, openWorldHint: true },
  async answer({ recording, waitSeconds, ...sending }, line, signal) {
    const { sessionId } = await line.call('sessions.send', {
      ...sending,
      replies: recording === undefined ? undefined : { kind: 'recording', name: recording },
    });
    return sessionAnswer(line, sessionId, waitSeconds, signal);
  },
});

/** A session once it has stopped working, or as it stands after `seconds`. The reply comes in parts, to be joined. */
export async function sessionAnswer(
  line: CommandLine,
  id: string,
  seconds: number,
  signal: AbortSignal,
): Promise<Answer> {
  await waitUntil(
    async () => (await line.call('sessions.summary', { session: id })).status !== 'running',
    seconds,
    signal,
  );
  const outcome = outcomeOf(fold(id, await line.call('sessions.entries', { session: id, whole: true })), 'turn');
  const { sessionId, status, state, pending, exit, rejected, stoppedShort, variables, usage, reply } = outcome;
  return {
    facts: { sessionId, status, state, pending, exit, rejected, stoppedShort, variables, usage },
    list: ['reply', reply.match(/.{1,1400}/gsu) ?? []],
  };
}
