import { SignalboxError } from '#core/domain/basics/errors.ts';
import { jsonAsText, type JsonObject } from '#core/domain/basics/json.ts';
import { didYouMean } from '#core/domain/basics/suggest.ts';
import { normalisePath } from '#core/domain/resources/paths.ts';
import type { SessionEvent } from '#core/domain/session/events.ts';
import { MAX_FILE_BYTES } from '#core/domain/session/limits.ts';
import type { Session } from '#core/domain/session/session.ts';
import { listOf, quoted } from '#core/domain/workflow/diagnostics.ts';
import type { Trigger, Workflow } from '#core/domain/workflow/spec.ts';
import { titleIssue, variableNameIssue } from '#core/domain/workflow/variables.ts';
import type { Runner } from './runner.ts';
import { attachmentPath, filesChanged } from './session-files.ts';
import { checkSignature } from './signatures.ts';
import { pin, saveSnapshot, type Sources } from './sources.ts';

/** What arrives from outside, to open a turn or to wake one. */
export interface Firing {
  trigger: string;
  /** The person or token that sends it. */
  by?: string;
  message?: string;
  variables?: JsonObject;
  /** By variable, which gets the path of the file's copy in `scratchpad/attachments/`. */
  files?: Record<string, { name: string; content: Uint8Array }>;
  /** Session files to write first, by normalised path: a case's `workspace`. */
  seedFiles?: Record<string, Uint8Array>;
}

export function triggerOf(workflow: Workflow, id: string): Trigger {
  const trigger = workflow.triggers.get(id);
  if (trigger) return trigger;
  const ids = [...workflow.triggers.keys()];
  throw new SignalboxError(
    'unknown-trigger',
    `Workflow '${workflow.slug}' has no trigger '${id}'.${didYouMean(id, ids) || ` It has ${listOf(ids)}.`}`,
  );
}

export function disabledReason(workflow: Workflow): string {
  return `Refusing to start: workflow '${workflow.slug}' is disabled.`;
}

/** A firing's variables, with its files given their paths, and the files themselves. Nothing is committed. */
export function unpack(
  runner: Runner,
  { variables = {}, files = {}, seedFiles = {} }: Firing,
): { values: JsonObject; arriving: Map<string, Uint8Array> } {
  const issue =
    [...Object.keys(variables), ...Object.keys(files)].map(variableNameIssue).find(Boolean) ??
    (variables.title === undefined ? undefined : titleIssue(variables.title));
  if (issue) throw new SignalboxError('invalid-variable', `${issue}.`);
  const values = { ...variables };
  if (typeof values.title === 'string') values.title = values.title.trim();
  const arriving = new Map(Object.entries(seedFiles));
  for (const [variable, { name, content }] of Object.entries(files)) {
    if (content.length > MAX_FILE_BYTES) {
      throw new SignalboxError(
        'usage',
        `${name} is larger than the limit of ${MAX_FILE_BYTES / 2 ** 20} MiB for a file.`,
      );
    }
    const path = attachmentPath(runner, name, arriving);
    arriving.set(path, content);
    values[variable] = path;
  }
  return { values, arriving };
}

/** The events that store what a firing brought. The host's values are locked, but for those that the session may change. */
export async function seedEvents(
  runner: Runner,
  opened: Trigger | undefined,
  values: JsonObject,
  arriving: ReadonlyMap<string, Uint8Array>,
): Promise<SessionEvent[]> {
  const locked = Object.keys(values).filter((name) => !isSessionsOwn(opened, name));
  const files = [...arriving].map(([path, content]) => ({ path, content }));
  return [...(await filesChanged(runner, files)), { type: 'variables.set', values, locked, by: 'host' }];
}

function isSessionsOwn(trigger: Trigger | undefined, name: string): boolean {
  return name === 'title' || (trigger?.returns.some((entry) => entry.name === name) ?? false);
}

/** The events that open a turn on `sources`, or that reject it when the firing cannot start one. */
export async function openTurn(runner: Runner, sources: Sources, firing: Firing): Promise<SessionEvent[]> {
  const { session } = runner;
  const { workflow } = sources;
  const trigger = triggerOf(workflow, firing.trigger);
  runner.sources = sources;
  const { values, arriving } = unpack(runner, firing);
  const pinned = pin(sources);

  const refusal = workflow.disabled ? disabledReason(workflow) : await unfitReason(runner, trigger, values, arriving);
  if (refusal) return [pinned, { type: 'turn.ended', status: 'rejected', code: 'refused', reason: refusal }];

  const state = openingState(session, workflow, trigger);
  const seeds = Object.entries(values).filter(
    ([name]) => !(isSessionsOwn(trigger, name) && session.variables.has(name)),
  );
  const text = firing.message?.trim() ? firing.message : undefined;
  return [
    pinned,
    { type: 'turn.opened', trigger: trigger.id, state, by: firing.by },
    ...(await seedEvents(runner, trigger, { ...Object.fromEntries(seeds), trigger: trigger.id }, arriving)),
    text === undefined
      ? { type: 'note.added', kind: 'opening', text: openingNote(trigger, values) }
      : { type: 'message.added', role: 'user', text },
  ];
}

/** Why these inputs are not what the trigger requires, if they are not. */
export async function unfitReason(
  runner: Runner,
  { id, requires }: Pick<Trigger, 'id' | 'requires'>,
  values: JsonObject,
  arriving: ReadonlyMap<string, Uint8Array>,
): Promise<string | undefined> {
  const { missing, invalid } = await checkSignature(runner, requires, { ...values, trigger: id }, arriving);
  if (missing.length > 0)
    return `Refusing to start: trigger '${id}' requires ${quoted(missing)}, which this firing does not supply.`;
  return invalid.length > 0 ? `Refusing to start: for trigger '${id}', ${invalid.join('; ')}.` : undefined;
}

/** Another machine has opened the turn, and may not have had the mounts of its files. They are checked before its first step. */
export async function refuseUnfitFiles(runner: Runner): Promise<void> {
  const { status, turn, trail, visit, steps } = runner.session;
  if (status !== 'running' || trail.at(-1)?.kind !== 'trigger' || visit.modelCalls > 0 || steps.size > 0) return;
  const { variables, workflow } = runner;
  const requires = (workflow.triggers.get(turn.trigger)?.requires ?? []).filter(
    ({ name, type }) =>
      type === 'file' && runner.files().mountOf(normalisePath(jsonAsText(variables[name] ?? '')) ?? ''),
  );
  const reason = await unfitReason(runner, { id: turn.trigger, requires }, variables, new Map());
  if (reason) await runner.commit([{ type: 'turn.ended', status: 'rejected', code: 'refused', reason }]);
}

export function openingState(session: Session, workflow: Workflow, trigger: Trigger): string {
  const kept = workflow.states.get(session.state);
  // A terminal code state that has done its work has nothing to say to a follow-up.
  return kept && !(kept.kind === 'code' && session.visit.completed) ? kept.slug : trigger.entry;
}

/** Keeps the audit copy of the spec. Call it once the turn is committed, which also makes `sessions/`. */
export function recordSpec({ workspace, workflow, session }: Runner): void {
  if (session.pinned) saveSnapshot(workspace, workflow, session.pinned.specHash);
}

const MAX_VALUE_CHARS = 200;
const MAX_SHOWN_CHARS = 1000;

/** What the agent is told when no one has written to it: the short values, and the names of the rest. */
function openingNote({ id }: Trigger, values: JsonObject): string {
  let shown = 0;
  const lines = Object.keys(values)
    .sort()
    .map((name) => {
      const text = typeof values[name] === 'object' ? undefined : JSON.stringify(values[name]);
      if (text === undefined || text.length > MAX_VALUE_CHARS || shown + text.length > MAX_SHOWN_CHARS) {
        return `- ${name} (read it with archmax_get_variables)`;
      }
      shown += text.length;
      return `- ${name}: ${text}`;
    });
  return [`Trigger '${id}' started this turn. Follow the current state's instructions.`, ...lines].join('\n');
}
