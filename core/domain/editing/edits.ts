import { SignalboxError } from '../basics/errors.ts';
import { canonicalJson, isObject, valueAt, type Json, type JsonObject } from '../basics/json.ts';

export type Key = string | number;
export type Path = readonly Key[];

/**
 * A change to a YAML document. Each edit of a list sees the document as those before it left it.
 * `movedFrom` names the entry that a value was, before any of the edits, so that it stays written as it is.
 */
export type Edit =
  /** Creates missing parents, and rewrites only the parts of the old value that differ. */
  | { op: 'set'; path: Path; value: Json; movedFrom?: Path }
  /** Also removes up to `prune` parents that this leaves empty. Removing what is absent does nothing. */
  | { op: 'remove'; path: Path; prune?: number }
  /** `path` names a list, which is created when missing. Without `index` the value goes last. */
  | { op: 'insert'; path: Path; value: Json; index?: number; movedFrom?: Path }
  | { op: 'move'; path: Path; from: number; to: number }
  /** Renames the key that `path` ends in. */
  | { op: 'rename'; path: Path; to: string };

/** One change to one entry of a collection that exists. Edits are broken down into these. */
export type EntryChange = { parent: Path; key: Key } & (
  | { op: 'replace' | 'add'; value: Json }
  | { op: 'delete' }
  | { op: 'move'; to: number }
  | { op: 'rename'; to: string }
);

export function refuse(path: Path, cause: string): never {
  throw new SignalboxError('edit-refused', `Cannot change ${path.join('.') || 'the file'}: ${cause}`);
}

export function sameValue(a: Json | undefined, b: Json | undefined): boolean {
  return a === b || (a !== undefined && b !== undefined && canonicalJson(a) === canonicalJson(b));
}

/** A deep copy in which no two places share an object, as the values of aliases do, and lists have no holes. */
export function copyOf<T extends Json>(value: T): T {
  if (Array.isArray(value)) return value.flatMap((member) => [copyOf(member)]) as T;
  if (!isObject(value)) return value;
  const entries = Object.entries(value).filter(([, member]) => member !== undefined);
  return Object.fromEntries(entries.map(([key, member]) => [key, copyOf(member)])) as T;
}

/** Performs a step in place. */
export function perform(root: JsonObject, step: EntryChange): void {
  const parent = valueAt(root, step.parent);
  if (Array.isArray(parent)) {
    const index = Number(step.key);
    const taken = parent.splice(index, step.op === 'add' ? 0 : 1);
    if (step.op === 'move') parent.splice(step.to, 0, ...taken);
    else if ('value' in step) parent.splice(index, 0, copyOf(step.value));
  } else if (isObject(parent)) {
    if ('value' in step) parent[step.key] = copyOf(step.value);
    else if (step.op === 'rename') renameInPlace(parent, String(step.key), step.to);
    else delete parent[step.key];
  }
}

function renameInPlace(map: JsonObject, from: string, to: string): void {
  for (const [key, value] of Object.entries(map)) {
    delete map[key];
    map[key === from ? to : key] = value;
  }
}

/** Performs `edits` on `root` in place, and returns the steps that they came to. */
export function performEdits(root: JsonObject, edits: readonly Edit[]): EntryChange[] {
  const steps: EntryChange[] = [];
  const take = (step: EntryChange): void => {
    if (step.key === '__proto__' || (step.op === 'rename' && step.to === '__proto__')) {
      refuse(step.parent, '"__proto__" cannot be used as a name.');
    }
    steps.push(step);
    perform(root, step);
  };
  for (const edit of edits) for (const step of stepsOf(root, edit)) take(step);
  return steps;
}

const entryAt = (path: Path): { parent: Path; key: Key } => ({ parent: path.slice(0, -1), key: path.at(-1) ?? '' });
const sizeOf = (value: Json | undefined): number => Object.keys(value ?? {}).length;

/** Lazy: each step is worked out after the one before it has been performed. */
function* stepsOf(root: JsonObject, edit: Edit): Generator<EntryChange> {
  const { path } = edit;
  const old = valueAt(root, path);
  switch (edit.op) {
    case 'set':
      return yield* setting(root, path, copyOf(edit.value));
    case 'remove': {
      if (old === undefined) return;
      let depth = path.length;
      const floor = Math.max(1, depth - (edit.prune ?? 0));
      while (depth > floor && sizeOf(valueAt(root, path.slice(0, depth - 1))) === 1) depth--;
      return yield { op: 'delete', ...entryAt(path.slice(0, depth)) };
    }
    case 'insert': {
      if (old == null) return yield* setting(root, path, [copyOf(edit.value)]);
      if (!Array.isArray(old)) refuse(path, 'it is not a list.');
      const key = Math.max(0, Math.min(edit.index ?? old.length, old.length));
      return yield { op: 'add', parent: path, key, value: copyOf(edit.value) };
    }
    case 'move':
      if (!Array.isArray(old) || !(edit.from in old && edit.to in old)) refuse(path, 'the list has no such entry.');
      if (edit.from !== edit.to) yield { op: 'move', parent: path, key: edit.from, to: edit.to };
      return;
    case 'rename': {
      const { parent, key } = entryAt(path);
      if (old === undefined || !isObject(valueAt(root, parent))) refuse(path, 'there is no such key.');
      if (edit.to === key) return;
      if (valueAt(root, [...parent, edit.to]) !== undefined) refuse(path, `"${edit.to}" exists already.`);
      return yield { op: 'rename', parent, key, to: edit.to };
    }
  }
}

function* setting(root: JsonObject, path: Path, value: Json): Generator<EntryChange> {
  const old = valueAt(root, path);
  if (sameValue(old, value)) return;
  const { parent, key } = entryAt(path);
  if (old === undefined) {
    const holder = valueAt(root, parent);
    if (holder == null) return yield* setting(root, parent, key === 0 ? [value] : { [key]: value });
    if (Array.isArray(holder) ? Number(key) !== holder.length : !isObject(holder)) {
      refuse(path, `${parent.join('.')} has no place for it.`);
    }
    yield { op: 'add', parent, key, value };
  } else if (isObject(old) && isObject(value) && (sizeOf(value) > 0 || path.length === 0)) {
    for (const [name, member] of Object.entries(value)) yield* setting(root, [...path, name], member);
    for (const name of Object.keys(old))
      if (!Object.hasOwn(value, name)) yield { op: 'delete', parent: path, key: name };
  } else if (Array.isArray(old) && Array.isArray(value) && old.length > 0 && value.length > 0) {
    yield* settingList(root, path, [...old], value);
  } else if (path.length === 0) refuse(path, 'its top level must stay a mapping.');
  else yield { op: 'replace', parent, key, value };
}

/** Leaves the entries at both ends that already match alone, so that their comments stay with them. */
function* settingList(root: JsonObject, parent: Path, old: Json[], list: Json[]): Generator<EntryChange> {
  let kept = 0;
  while (kept < Math.min(old.length, list.length) && sameValue(old.at(-1 - kept), list.at(-1 - kept))) kept++;
  for (const [key, value] of list.slice(0, list.length - kept).entries()) {
    if (key < old.length - kept) yield* setting(root, [...parent, key], value);
    else yield { op: 'add', parent, key, value };
  }
  for (let key = old.length - kept - 1; key >= list.length - kept; key--) yield { op: 'delete', parent, key };
}
