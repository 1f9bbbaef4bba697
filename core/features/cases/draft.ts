import { journalOf } from '#core/adapters/journal/open.ts';
import { readTree } from '#core/adapters/journal/read.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { canonicalJson, type Json, type JsonObject } from '#core/domain/basics/json.ts';
import { chosenBy, lockedBy, nameOfChoice } from '#core/domain/session/choices.ts';
import type { Entry, EventOf, SessionEvent } from '#core/domain/session/events.ts';
import { apply } from '#core/domain/session/fold.ts';
import { isBetweenSteps } from '#core/domain/session/parks.ts';
import { isFinished, Session } from '#core/domain/session/session.ts';
import { listOf } from '#core/domain/workflow/diagnostics.ts';
import type { Workspace } from '#core/workspace/core.ts';
import type { CaseDocument } from './format.ts';
import { agentCalls, brokeDown, type Trace, traceOf } from './trace.ts';

type Steps = CaseDocument['steps'];

/** A session, retold as a case. */
export interface Draft extends Pick<CaseDocument, 'trigger' | 'variables' | 'clock' | 'mocks' | 'steps'> {
  /** The files that the session was given, by session path. */
  files: Map<string, Uint8Array>;
  trace: Trace;
  /** What the case cannot do as the session did. */
  caveats: string[];
}

/** A case needs words to send, and a session can start without any. */
export const NO_MESSAGE = 'Start.';
const MAX_EXPECTED_CHARS = 200;
const PATH_ARGUMENTS = ['file_path', 'path', 'source', 'destination', 'to', 'url'];

export async function draftOf(workspace: Workspace, id: string): Promise<Draft> {
  const tree = await readTree(workspace, id);
  const all = tree.get(id) ?? [];
  const entries = all.slice(0, lastRestingPoint(id, all));
  const end = entries.at(-1);
  if (!end) {
    const why = 'a test needs a session that has finished, or has stopped for a decision or an event';
    throw new SignalboxError('nothing-to-save', `Session ${id} cannot be saved yet: ${why}.`);
  }
  const read = (other: string): Entry[] =>
    other === id ? entries : (tree.get(other) ?? []).filter(({ at }) => at <= end.at);
  const trace = traceOf(id, read);
  const draft: Draft = { steps: [], files: new Map(), trace, caveats: [], clock: trace.session.rehearsal?.clock };
  if (all.some((entry) => find(entry, 'state.retried')))
    draft.caveats.push('A failed step was tried again, which a case cannot do. The case ends with the failure.');
  else if (end !== all.at(-1)) draft.caveats.push('The last turn did not run to its end, so the case stops before it.');

  const session = new Session(id);
  let trailChecked = 0;
  const assertStanding = (): void => {
    draft.steps.push(...standingOf(session), ...movesOf(session, trailChecked));
    trailChecked = session.trail.length;
  };
  let waitedForInput = false;
  for (const entry of entries) {
    // After a turn that broke down, a replay is still at work, and has nothing to take a message with.
    const isRestart = brokeDown(session.ending) && !waitedForInput && find(entry, 'turn.opened');
    if (isRestart)
      draft.caveats.push(
        'A turn was stopped, and a later message went on with it. The case runs the two as one turn, without that message.',
      );
    if (!session.ending) waitedForInput = session.park?.kind === 'input';
    const action = isRestart || isRefusedFiring(entry) ? undefined : actionOf(draft, session, entry);
    if (action) {
      if (draft.steps.length > 0) assertStanding();
      draft.steps.push(action);
    }
    for (const [path, { hash }] of filesGiven(entry)) draft.files.set(path, await journalOf(workspace).blob(hash));
    if (find(entry, 'variables.set')?.by === 'person')
      draft.caveats.push('Variables were edited in the debugger, which a case cannot repeat.');
    apply(session, entry);
  }
  assertStanding();
  draft.steps.push(...resultsOf(trace));
  const mocks = [...(session.rehearsal?.mocks ?? []), ...mountMocks(trace)];
  return { ...draft, mocks: mocks.length > 0 ? mocks : undefined, caveats: [...new Set(draft.caveats)] };
}

/** The last entry after which the session waited for outside input. */
function lastRestingPoint(id: string, entries: readonly Entry[]): number {
  const session = new Session(id);
  let rested = 0;
  for (const entry of entries) {
    if (find(entry, 'state.retried')) break;
    apply(session, entry);
    const { park, status, ending, owesReply } = session;
    const hasEnded = isFinished(status) && !brokeDown(ending) && !isRefusedFiring(entry);
    if (hasEnded || (park && isBetweenSteps(park) && !owesReply)) rested = entry.seq;
  }
  return rested;
}

/** The journal keeps nothing of a firing that could not open a turn. */
function isRefusedFiring(entry: Entry): boolean {
  return find(entry, 'sources.pinned') !== undefined && find(entry, 'turn.ended') !== undefined;
}

export function find<Type extends SessionEvent['type']>({ events }: Entry, type: Type): EventOf<Type> | undefined {
  return events.find((event): event is EventOf<Type> => event.type === type);
}

/** The action that an entry is, if it is one. A turn's trigger and variables go into `draft`, since a case has one set. */
function actionOf(draft: Draft, { park }: Session, entry: Entry): Steps[number] | undefined {
  const said = find(entry, 'message.added');
  const message = said?.role === 'user' ? said.text : undefined;
  const { trigger: _, ...values } = find(entry, 'variables.set')?.values ?? {};
  const variables = Object.keys(values).length > 0 ? values : undefined;
  const [opened, answer] = [find(entry, 'turn.opened'), find(entry, 'park.answered')?.answer];
  const trigger = draft.trigger?.id ?? 'manual';

  if (opened) {
    const isFirst = draft.steps.length === 0;
    if (isFirst && opened.trigger !== trigger) draft.trigger = { id: opened.trigger };
    const merged = { ...variables, ...draft.variables };
    if (
      !isFirst &&
      (opened.trigger !== trigger ||
        canonicalJson({ ...draft.variables, ...variables }) !== canonicalJson({ ...draft.variables }))
    )
      draft.caveats.push('A later turn had another trigger or other variables. A case sends the same ones each time.');
    if (variables) draft.variables = merged;
    return { send: message ?? NO_MESSAGE };
  }
  if (answer && park?.kind === 'decision') {
    const taken = chosenBy(park, answer);
    if (!park.transitions.includes(taken))
      draft.caveats.push(`The record does not say which choice led to '${answer.to}'. Add a "choice" to that step.`);
    const choice = park.transitions.includes(taken) ? nameOfChoice(park.transitions, taken) : undefined;
    const locked = lockedBy(park, answer);
    const set = locked.variables.length > 0 ? values : undefined;
    if (locked.files.length > 0)
      draft.caveats.push(
        `An approver corrected ${listOf([...new Set(locked.files)])}. Add the text under "set" in that step.`,
      );
    return { decide: { choice, to: answer.to, comment: answer.comment, set } };
  }
  if (answer && park?.kind === 'input') {
    if (message !== undefined && answer.to === trigger && !variables) return { send: message };
    if (message !== undefined) draft.caveats.push('A delivery came with a message, which a case cannot deliver.');
    return { deliver: { trigger: answer.to, variables } };
  }
  return message === undefined ? undefined : { send: message };
}

/** The files that came with a firing: all of the first one's, and a later one's attachments. */
export function filesGiven(entry: Entry): [string, { hash: string }][] {
  const seeds = find(entry, 'variables.set');
  if (seeds?.by !== 'host') return [];
  const named: Json[] = Object.values(seeds.values);
  return entry.events.flatMap((event) =>
    event.type === 'file.changed' && event.content && (entry.seq === 1 || named.includes(event.path))
      ? [[event.path, event.content]]
      : [],
  );
}

function standingOf({ park, status, ending }: Session): Steps {
  if (park) return [{ parked: { channel: park.kind === 'decision' ? 'decision' : 'input', state: park.state } }];
  if (ending?.raised) return [{ raised: ending.code }];
  return status === 'completed' ? [{ succeeded: true }] : [];
}

/** The states that an action led through. The one that it parked in is asserted already. */
function movesOf({ trail, park }: Session, from: number): Steps {
  const moves = trail.slice(from).filter(({ kind }) => kind !== 'trigger' && kind !== 'sub-workflow');
  const before = new Set(trail.slice(0, from).flatMap(({ kind, to }) => (kind === 'trigger' ? [] : to)));
  const states = new Set(moves.map(({ to }) => to).filter((to) => to !== park?.state && !before.has(to)));
  return [...states].map((state) => ({ reachedState: state }));
}

/** What a live run should still do: what was refused, what reached outside, the children, the hooks and the plain results. */
function resultsOf(trace: Trace): Steps {
  const { trail, variables, turn, state } = trace.session;
  const steps: Steps = [];
  for (const { name, args, finished } of agentCalls(trace)) {
    const { refusal, outside } = finished ?? {};
    if (refusal && !refusal.rule.endsWith('.declined') && outside === undefined)
      steps.push({ blockedTool: { name, input: pathsIn(args) } });
    else if (outside !== undefined) steps.push({ calledTool: { name } });
  }
  for (const { workflow, status } of trail) {
    if (workflow !== undefined) steps.push({ ranWorkflow: { workflow, status: status === 'ok' ? undefined : status } });
  }
  for (const { child, workflow, state, phase, label } of trace.hooks)
    steps.push({ ranHook: { workflow: child ? workflow : undefined, state, phase, hook: label } });
  const results = [...variables].flatMap(([name, { value, by }]) =>
    by === 'agent' && name !== 'title' && JSON.stringify(value).length <= MAX_EXPECTED_CHARS
      ? [[name, value] as const]
      : [],
  );
  if (results.length > 0) steps.push({ variables: { expect: Object.fromEntries(results) } });
  if (trail.every(({ kind }) => kind === 'trigger') && turn.state === state) steps.push({ noTraversal: true });
  return [...new Map(steps.map((step) => [canonicalJson(step), step])).values()];
}

/** The session has changed its mounts, so the calls that did so could not be made again. Mocks answer them. */
function mountMocks({ steps, mountFilesChanged }: Trace): NonNullable<Draft['mocks']> {
  return steps.flatMap((step) => {
    if (step.kind !== 'call' || step.finished.status !== 'ok' || step.finished.outside !== undefined) return [];
    const { tool, text } = step.finished;
    const paths = PATH_ARGUMENTS.flatMap((name) => step.args[name] ?? []);
    const isAffected = paths.some(
      (path) => typeof path === 'string' && mountFilesChanged.has(path.replace(/^\/+/, '')),
    );
    return isAffected && tool !== 'write_file' ? { tool, whenInput: pathsIn(step.args), result: text } : [];
  });
}

/** The arguments that say what a call was about, as matchers for exactly those values. */
function pathsIn(args: JsonObject): JsonObject | undefined {
  const named = PATH_ARGUMENTS.flatMap((name) => {
    const value = args[name];
    if (typeof value !== 'string') return [];
    // Text such as /inbox/a has the shape of a regular expression.
    return [[name, /^\/.*\/[a-z]*$/.test(value) ? `/^${RegExp.escape(value)}$/` : value] as const];
  });
  return named.length > 0 ? Object.fromEntries(named) : undefined;
}
