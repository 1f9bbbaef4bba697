import { randomUUID } from 'node:crypto';
import { readSession } from '#core/adapters/journal/read.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { SessionEvent } from '#core/domain/session/events.ts';
import { isResumable } from '#core/domain/session/outcome.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { recordSpec } from '../session/firing.ts';
import type { Runner } from '../session/runner.ts';
import { recoverFiles } from '../session/session-files.ts';
import { pinnedSources } from '../session/sources.ts';
import { repin } from './lifecycle.ts';
import { type ReplyChoice, replySource } from './send.ts';
import { type AcceptedInput, type InputPlan, sessionsOf } from './sessions.ts';

export interface Forking {
  session: string;
  /** The last entry that the fork shares with the session. */
  seq: number;
  /** Go on with the workflow as it is on disk, and not as the session had it. */
  currentVersion?: boolean;
  /** The default is the session's own source. */
  replies?: ReplyChoice;
  by?: string;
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

  const source = forking.replies
    ? replySource(workspace, session.workflow, forking.replies)
    : { replies: session.replies };
  forking.onSession?.(id);

  const plan = async (runner: Runner): Promise<InputPlan> => {
    const events: SessionEvent[] = [{ type: 'session.forked', from, seq, by: forking.by, ...source }];
    if (forking.currentVersion) events.push(repin(runner));
    else if (session.pinned) runner.sources = await pinnedSources(workspace, session.workflow, session.pinned.sources);
    if (isResumable(session.ending)) events.push({ type: 'session.resumed' });
    const onCommitted = (): Promise<void> => {
      recordSpec(runner);
      return recoverFiles(runner);
    };
    return { disposition: 'turn', changes: [[runner, events]], copyOf: from, onCommitted };
  };
  return sessionsOf(workspace).enter(id, plan, { create: session });
}
