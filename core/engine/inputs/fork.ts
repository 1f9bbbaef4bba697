import { randomUUID } from 'node:crypto';
import { withCopy } from '#core/adapters/journal/copy.ts';
import { readSession } from '#core/adapters/journal/read.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { SessionEvent } from '#core/domain/session/events.ts';
import { isResumable } from '#core/domain/session/outcome.ts';
import { pace } from '#core/platform/pace.ts';
import { catalogOf } from '#core/workspace/catalog/catalog.ts';
import { prepareWorkflow } from '#core/workspace/catalog/workflows.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { recordSpec } from '../session/firing.ts';
import { Runner } from '../session/runner.ts';
import { recoverFiles } from '../session/session-files.ts';
import { engine } from '../turn/loop.ts';
import { repin } from './lifecycle.ts';
import { type ReplyChoice, replySource } from './send.ts';
import { type AcceptedInput, sessionsOf } from './sessions.ts';

export interface Forking {
  session: string;
  /** The last entry that the fork shares with the session. */
  seq: number;
  /** Go on with the workflow as it is on disk, and not as the session had it. */
  currentVersion?: boolean;
  /** The default is the session's own source. */
  replies?: ReplyChoice;
  onSession?: (id: string) => void;
}

/** Starts a new session from a past step of another. No earlier step runs again, and mounts are not rewound. */
export async function fork(workspace: Workspace, forking: Forking): Promise<AcceptedInput> {
  const { session: from, seq } = forking;
  const id = `session-${randomUUID()}`;
  const session = await readSession(workspace, from, { upTo: seq, as: id });
  const refuse = (why: string): SignalboxError =>
    new SignalboxError('cannot-fork', `Session ${from} cannot be forked there: ${why}.`);
  if (session.seq !== seq || session.state === '') throw refuse('it had not started by then');
  if (session.parent) throw refuse("it is a sub-workflow's session. Fork its caller instead");
  if (session.children.values().some(({ status }) => status !== 'finished')) {
    throw refuse('a sub-workflow is under way. Fork before it starts, or after it ends');
  }

  const runner = new Runner({
    workspace,
    session,
    engine,
    catalog: await catalogOf(workspace),
    signal: workspace.closing,
  });
  const replies = forking.replies ? await replySource(runner, session.workflow, forking.replies) : session.replies;
  const events: SessionEvent[] = [{ type: 'session.forked', from, seq, replies }];
  await prepareWorkflow(workspace, session.workflow);
  if (forking.currentVersion) events.push(repin(runner));
  await pace();
  if (isResumable(session.ending)) events.push({ type: 'session.resumed' });
  forking.onSession?.(id);
  withCopy(workspace, { from, to: id, upTo: seq }, () => runner.commit(events));

  return sessionsOf(workspace).enter(id, (forked) => ({
    disposition: 'turn',
    changes: [],
    onCommitted() {
      recordSpec(forked);
      return recoverFiles(forked);
    },
  }));
}
