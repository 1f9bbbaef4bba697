import type * as z from 'zod';
import { journalOf } from '#core/adapters/journal/open.ts';
import type { EventOf } from '#core/domain/session/events.ts';
import type { Recording, recordingSchema } from '#core/domain/session/recording.ts';
import { maskedBytes } from '#core/platform/masks.ts';
import { redactorOf } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';
import type { Case } from './format.ts';
import type { TracedCall, TracedReply, TraceStep } from './trace.ts';

type Written = z.input<typeof recordingSchema>;
type Fate = Pick<Recording['replies'][number]['calls'][number], 'refused' | 'failed'>;

/** The case that a recording is made for, with its first message and the judge's answers. */
type Occasion = Omit<Case, 'steps'> & Pick<Written, 'grades'> & { message?: string };

/** A recording of all that a session did, as it is written. */
export async function recordingFrom(
  workspace: Workspace,
  steps: readonly TraceStep[],
  about: Occasion,
): Promise<Written> {
  const { title, trigger, message, variables, workspace: fixtures } = about;
  const replies = steps.filter((step) => step.kind === 'reply');
  const moves = Map.groupBy(
    steps.filter((step) => step.kind === 'move'),
    ({ child }) => child,
  );
  return {
    version: 1,
    title,
    // The app offers `start` as a session's whole input, which it is not when the case brings files.
    start: fixtures ? undefined : { trigger: trigger?.id, message, variables },
    paths: [...moves.values()].map((own) => ({ ...ownerOf(own[0]!), states: own.map(({ state }) => state) })),
    // With no model anywhere, a notice is all that there ever is.
    replies: some(replies.every(({ isNotice }) => isNotice) ? [] : replies.flatMap(writtenReply)),
    results: some((await Promise.all(steps.map((step) => writtenResult(workspace, step)))).flat()),
    grades: some(about.grades ?? []),
  };
}

/** What came of a call, in a recording's words. */
export function fateOf(finished: EventOf<'call.finished'>): Fate {
  if (finished.status === 'ok') return {};
  const isKernels = !wasDeclined(finished) && finished.outside === undefined;
  return finished.refusal && isKernels ? { refused: finished.refusal.rule } : { failed: true };
}

/** A person would not let this call be made. No one is asked in a replay, so there it is a result that failed. */
function wasDeclined({ refusal }: EventOf<'call.finished'>): boolean {
  return refusal?.rule.endsWith('.declined') ?? false;
}

/** `child` is enough for a replay. `workflow` lets a rename of one of its states find the item. */
function ownerOf({ child, workflow }: TraceStep): { child?: string; workflow?: string } {
  return child ? { child, workflow } : {};
}

function writtenReply(reply: TracedReply): NonNullable<Written['replies']> {
  const { state, as, text, calls } = reply;
  // A call whose arguments were not JSON never ran, and changed nothing.
  const kept = calls.filter(({ malformedArgs }) => malformedArgs === undefined);
  if (kept.length === 0 && calls.length > 0 && as !== 'parked') return [];
  const written = ({ name, args, finished }: TracedCall): Recording['replies'][number]['calls'][number] => ({
    tool: name,
    args,
    ...(finished && fateOf(finished)),
  });
  return [
    {
      ...ownerOf(reply),
      state,
      as: as === 'agent' ? undefined : as,
      text: text || undefined,
      calls: some(kept.map(written)),
    },
  ];
}

async function writtenResult(workspace: Workspace, step: TraceStep): Promise<NonNullable<Written['results']>> {
  if (step.kind !== 'call') return [];
  const { tool, text, status, saved, outside = 'mock' } = step.finished;
  if (outside === 'mock' && !wasDeclined(step.finished)) return [];
  const files: Record<string, string | null> = {};
  for (const { path, hash } of saved ?? []) {
    // Once it is base64, a secret in it would not be found.
    const bytes = hash && maskedBytes(await journalOf(workspace).blob(hash), redactorOf(workspace));
    files[path] = bytes ? Buffer.from(bytes).toString('base64') : null;
  }
  const error = status !== 'ok' || undefined;
  return [{ child: step.child || undefined, tool, args: step.args, text, error, files: saved && files }];
}

function some<Item>(items: Item[]): Item[] | undefined {
  return items.length > 0 ? items : undefined;
}
