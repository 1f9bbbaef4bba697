import { journalOf } from '#core/adapters/journal/open.ts';
import { readSession } from '#core/adapters/journal/read.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { Purpose } from '#core/domain/session/events.ts';
import { fold } from '#core/domain/session/fold.ts';
import type { ModelRequest } from '#core/domain/session/model.ts';
import { pinnedSources } from '#core/engine/session/sources.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { requestAt } from './inspect.ts';

/** All that a person needs to reply in a model's place. */
export interface Move {
  role: Purpose;
  request: ModelRequest;
  instructions?: string;
  edges: { to: string; description: string }[];
}

/** What the pause `request` of a root session asks of the person who plays it, or one of its sub-workflows. */
export async function moveAt(workspace: Workspace, root: string, request: string): Promise<Move> {
  const { park } = await readSession(workspace, root);
  if (park?.id !== request || park.kind !== 'person') {
    throw new SignalboxError('not-paused', `Session ${root} is no longer paused there.`);
  }
  const entries = await journalOf(workspace).entries(park.session, { clip: true });
  const opened = entries.findLast(({ events }) => events.some(({ type }) => type === 'park.opened'));
  const aside = entries
    .flatMap(({ events }) => events.filter((event) => event.type === 'model.asked'))
    .findLast(({ key }) => key === park.key);
  const { pinned } = fold(park.session, entries);
  const state =
    pinned && (await pinnedSources(workspace, park.workflow, pinned.sources)).workflow.states.get(park.state);
  const asked = (await requestAt(workspace, park.session, opened?.seq ?? 0)).request;
  return {
    role: aside?.purpose ?? 'agent',
    request: asked,
    instructions: aside?.purpose === 'rubric' ? asked.system : state?.instructions,
    edges: state?.transitions.map(({ to, description }) => ({ to, description })) ?? [],
  };
}
