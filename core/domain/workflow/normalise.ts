import type { FieldPath } from './diagnostics.ts';
import type { HookDocument, MountGrantDocument, StateDocument, ToolEntryDocument } from './schema.ts';
import type { TriggerDocument, WorkflowDocument } from './schema.ts';
import {
  DEFAULT_LIMITS,
  type Contract,
  type Hook,
  type HookPhase,
  type Lists,
  type MountEntry,
  type NameEntry,
  type SignatureEntry,
  type State,
} from './spec.ts';
import type { ToolEntry, Trigger, Workflow } from './spec.ts';

type Reader<Raw, Entry> = (raw: Raw, field: string, index: number) => Entry;
type RawLists<Raw> = { allow?: Raw[]; forbid?: Raw[]; allow_always?: Raw[]; forbid_always?: Raw[] };

/** Writes out a document's shorthands and defaults. `keysAt` gives a mapping's keys in the order written. */
export function normalise(
  document: WorkflowDocument,
  slug: string,
  contract: Contract,
  keysAt: (path: FieldPath) => string[],
): Workflow {
  const states = new Map<string, State>();
  const triggers = new Map<string, Trigger>();
  for (const name of keysAt(['states'])) {
    const raw = (Object.hasOwn(document.states, name) && document.states[name]) || {};
    const declared = raw.triggers;
    const ids = declared ? keysAt(['states', name, 'triggers']) : [];
    states.set(name, readState(raw, name, ids));
    for (const id of ids) {
      if (!triggers.has(id))
        triggers.set(id, readTrigger((Object.hasOwn(declared!, id) && declared![id]) || {}, id, name));
    }
  }
  const { prompt_cache: promptCache = {}, ...settings } = document.settings ?? {};
  return {
    slug,
    contract,
    pinned: document.runtime?.version !== undefined,
    title: document.title,
    instructions: document.instructions,
    disabled: document.disabled ?? false,
    settings: { ...DEFAULT_LIMITS, ...settings, promptCache },
    tests: { caseTimeoutMs: document.tests?.caseTimeoutMs ?? 120_000, judge: document.tests?.judge },
    tools: readLists(document.tools, 'tools', '_always', readTool),
    skills: readLists(document.skills, 'skills', '_always', readName),
    mounts: readLists<MountGrantDocument, MountEntry>(document.mounts, 'mounts', '_always', readMount),
    hookKinds: dense(document.extensions?.hooks),
    states,
    triggers,
    document,
  };
}

function readState(raw: StateDocument, slug: string, triggers: string[]): State {
  const field = `states.${slug}`;
  const { x, y } = raw.metadata ?? {};
  const base = {
    slug,
    title: raw.title,
    summary: raw.summary,
    instructions: raw.instructions?.trim() ? raw.instructions : undefined,
    triggers,
    transitions: readList(raw.transitions, `${field}.transitions`, ({ to, description, type }, at, index) => ({
      to,
      description: description?.trim() ?? '',
      type,
      index,
      field: at,
    })),
    requires: dense(raw.requires),
    locks: dense(raw.locks),
    before: readHooks(raw, field, 'before'),
    after: readHooks(raw, field, 'after'),
    tools: readLists(raw.tools, `${field}.tools`, '', readTool),
    skills: readLists(raw.skills, `${field}.skills`, '', readName),
    mounts: readLists<MountGrantDocument, MountEntry>(raw.mounts, `${field}.mounts`, '', readMount),
    budget: raw.budget ?? {},
    model: raw.model,
    onError: raw.on_error,
    position: Number.isFinite(x) && Number.isFinite(y) ? { x: x as number, y: y as number } : undefined,
    field,
  };
  const kind = raw.type ?? 'agent';
  if (kind === 'human')
    return Object.assign(base, { kind, evidence: dense(raw.evidence), approvers: dense(raw.approvers) });
  if (kind === 'code') return Object.assign(base, { kind, script: scriptPath(raw.script ?? '') });
  return Object.assign(base, { kind });
}

function readTrigger(raw: TriggerDocument, id: string, entry: string): Trigger {
  const field = `states.${entry}.triggers.${id}`;
  const { description, session, message, connection } = raw;
  const [requires, returns] = (['requires', 'returns'] as const).map((list) =>
    readSignature(raw[list], `${field}.${list}`),
  );
  return { id, entry, description, session, message, connection, requires: requires!, returns: returns!, field };
}

function readSignature(raw: TriggerDocument['requires'], field: string): SignatureEntry[] {
  return readList(raw, field, (entry, at) =>
    typeof entry === 'string' ? { name: entry, field: at } : { ...entry, field: at },
  );
}

function readHooks(state: StateDocument, stateField: string, phase: HookPhase): Hook[] {
  const raw = state[phase] as HookDocument | HookDocument[] | undefined;
  const read: Reader<HookDocument, Hook> = ({ max_iterations: budget, ...tagged }, field, index) => {
    const { script, rubric } = tagged;
    const base = { phase, index, maxIterations: rubric?.max_iterations ?? budget ?? 0, field };
    if (script !== undefined) return { ...base, kind: 'script', script: scriptPath(script) };
    if (rubric) return { ...base, kind: 'rubric', instructions: rubric.instructions, model: rubric.model };
    const [name, value] = Object.entries(tagged)[0] as [string, string];
    return { ...base, kind: 'custom', name, value };
  };
  if (raw === undefined) return [];
  return Array.isArray(raw) ? readList(raw, `${stateField}.${phase}`, read) : [read(raw, `${stateField}.${phase}`, 0)];
}

function scriptPath(path: string): string {
  return path.replace(/^\.\//, '');
}

function readLists<Raw, Entry>(
  raw: RawLists<Raw> | undefined,
  field: string,
  suffix: '' | '_always',
  read: Reader<Raw, Entry>,
): Lists<Entry> {
  const allow = raw?.[`allow${suffix}`];
  return {
    allow: readList(allow, `${field}.allow${suffix}`, read),
    forbid: readList(raw?.[`forbid${suffix}`], `${field}.forbid${suffix}`, read),
    allowDeclared: allow !== undefined,
  };
}

function readTool(raw: ToolEntryDocument, field: string): ToolEntry {
  if (typeof raw === 'string') return { tool: raw, args: [], field };
  return {
    tool: raw.tool,
    args: Object.entries(raw.args ?? {}).map(([name, globs]) => ({ name, globs: [globs].flat().map(String) })),
    paths: raw.paths === undefined ? undefined : [raw.paths].flat(),
    connection: raw.connection,
    field,
  };
}

function readName(name: string, field: string): NameEntry {
  return { name, field };
}

function readMount(raw: MountGrantDocument, field: string): MountEntry {
  const { mount, access } = typeof raw === 'string' ? { mount: raw, access: undefined } : raw;
  return { name: mount.split('/').filter(Boolean).join('/'), access, field };
}

// A draft's lists have holes, which `flatMap` and `flat` skip.
function readList<Raw, Entry>(list: Raw[] | undefined, field: string, read: Reader<Raw, Entry>): Entry[] {
  return list?.flatMap((raw, index) => [read(raw, `${field}.${index}`, index)]) ?? [];
}

function dense(list: string[] | undefined): string[] {
  return list?.flat() ?? [];
}
