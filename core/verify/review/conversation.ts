import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { ignoring, SignalboxError } from '#core/domain/basics/errors.ts';
import { parseJson } from '#core/domain/basics/json.ts';
import type { Message } from '#core/domain/session/model.ts';
import { redactorOf } from '#core/workspace/config/secrets.ts';
import type { Core, Workspace } from '#core/workspace/core.ts';
import type { AgentProfile } from '../declarations/model.ts';
import type { EvalOutcome, TokenUsage } from '../execution/outcome.ts';

const ID = /^agent-[\w-]+$/;

/** The first line of a conversation's file. */
export interface ConversationHeader {
  version: 1;
  id: string;
  root: string;
  runId: string;
  requestId: string;
  evalId: string;
  profile: AgentProfile;
  system: string;
}

type Event =
  | { type: 'message'; message: Message; usage?: TokenUsage; detail?: string }
  /** The end of the review. What comes after it is follow-up questions. */
  | { type: 'outcome'; outcome: EvalOutcome };

export type ConversationEntry = Event & { at: string };

export interface Conversation extends ConversationHeader {
  entries: ConversationEntry[];
}

/** Known before the review starts, so that a running one can be watched. */
export function conversationIdOf(requestId: string): string {
  return `agent-${requestId}`;
}

function pathOf(core: Core, id: string): string {
  return join(core.home, 'agent-sessions', `${id}.jsonl`);
}

/** Starts a conversation's file. A request that is started again begins a new one. */
export function beginConversation(workspace: Workspace, header: ConversationHeader): void {
  const path = pathOf(workspace.core, header.id);
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(path, `${JSON.stringify(header)}\n`, { mode: 0o600 });
}

/** Adds events in one write, with every known secret masked. */
export function appendEvents(workspace: Workspace, { id, runId }: ConversationHeader, ...events: Event[]): void {
  const at = new Date().toISOString();
  const lines = events.map((event) => `${redactorOf(workspace)(JSON.stringify({ ...event, at }))}\n`);
  appendFileSync(pathOf(workspace.core, id), lines.join(''), { mode: 0o600 });
  workspace.changed('runs', runId);
}

export async function readConversation(core: Core, id: string): Promise<Conversation | undefined> {
  if (!ID.test(id)) return undefined;
  const path = pathOf(core, id);
  const text = await readFile(path, 'utf8').catch(ignoring(['ENOENT']));
  // What follows the last line feed is still being written, or was cut off by a crash.
  const [header, ...entries] = (text ?? '')
    .split('\n')
    .slice(0, -1)
    .map((line, index) => {
      try {
        return parseJson<unknown>(line);
      } catch (error) {
        throw new SignalboxError('storage', `${path}:${index + 1}: the conversation is damaged.`, { cause: error });
      }
    }) as [Omit<Conversation, 'entries'>?, ...Conversation['entries']];
  if (header && header.version !== 1) {
    throw new SignalboxError('storage', `${path} was written by a newer Signalbox. Update Signalbox to read it.`);
  }
  return header && { ...header, entries };
}
