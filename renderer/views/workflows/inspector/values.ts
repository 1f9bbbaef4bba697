import { isObject, parseJson, valueAt } from '#core/domain/basics/json.ts';
import type { Json, JsonObject } from '#core/domain/basics/json.ts';
import { copyOf, performEdits } from '#core/domain/editing/edits.ts';
import type { Edit, Path } from '#core/domain/editing/edits.ts';
import { workflowSchema } from '#core/domain/workflow/schema.ts';
import { checkShape } from '#core/domain/workflow/shape.ts';
import type { Workflow } from '#core/domain/workflow/spec.ts';
import { readYaml } from '#core/domain/workflow/yaml.ts';

/** List entries that may be written as a bare name, by the key that the name stands for. */
const SHORTHANDS = [
  { key: 'tool', list: /^(states\.[^.]+\.)?tools\.\w+$/ },
  { key: 'mount', list: /^(states\.[^.]+\.)?mounts\.allow\w*$/ },
  { key: 'name', list: /^states\.[^.]+\.triggers\..+\.(requires|returns)$/ },
];

/** The list entry that `path` points into, written out in full, when it is one that has a shorthand. */
function entryAround({ document }: Workflow, path: Path): { path: Path; key: string; full: JsonObject } | undefined {
  const depth = path.findIndex((key) => typeof key === 'number') + 1;
  const key = SHORTHANDS.find(({ list }) => list.test(path.slice(0, depth - 1).join('.')))?.key;
  if (depth === 0 || depth === path.length || !key) return undefined;
  const entry = valueAt(document as Json, path.slice(0, depth));
  return { path: path.slice(0, depth), key, full: isObject(entry) ? entry : { [key]: entry ?? '' } };
}

/** What a form shows for a field. Forms see every entry in full. */
export function fieldValue(workflow: Workflow, path: Path): Json | undefined {
  const entry = entryAround(workflow, path);
  return entry ? valueAt(entry.full, path.slice(entry.path.length)) : valueAt(workflow.document as Json, path);
}

/** A form's edit as the file needs it: a bare name grows into a mapping, and shrinks back when its last detail goes. */
export function withShorthand(workflow: Workflow, edit: Edit): Edit {
  const entry = entryAround(workflow, edit.path);
  if (!entry) return edit;
  const value = copyOf(entry.full);
  performEdits(value, [{ ...edit, path: edit.path.slice(entry.path.length) }]);
  const wasBare = !isObject(valueAt(workflow.document as Json, entry.path));
  const bare = Object.keys(value).length === 1 && (wasBare || edit.op === 'remove');
  return { op: 'set', path: entry.path, value: bare ? value[entry.key]! : value };
}

/**
 * Why the schema would refuse an edit. Such an edit is held back in its form: once written, the value would be left out
 * of the draft, and the form would go blank under the user's hands.
 */
export function shapeProblem({ document }: Workflow, edit: Edit): string | undefined {
  const slug = edit.path[0] === 'states' ? String(edit.path[1]) : undefined;
  const part = copyOf({
    ...document,
    states: slug === undefined ? {} : { [slug]: document.states[slug] ?? {} },
  } as JsonObject);
  const problems = (): string[] =>
    checkShape(readYaml(JSON.stringify(part), 'form'), workflowSchema).diagnostics.map(({ message }) => message);
  const before = workflowSchema.safeParse(part).success ? [] : problems();
  performEdits(part, [edit]);
  return workflowSchema.safeParse(part).success ? undefined : problems().find((message) => !before.includes(message));
}

export function jsonOrText(text: string): Json {
  try {
    return parseJson(text);
  } catch {
    return text;
  }
}

/** `1,000`, `1 000` and `1_000` are a thousand. Text that could be read in two ways, such as `1,5`, stays text. */
export function numberOrText(text: string): Json {
  const written = text.trim();
  if (/^-?[1-9]\d{0,2}\.000$/.test(written)) return text;
  const isGrouped = /^-?[1-9]\d{0,2}([,_'\s]\d{3})+(\.\d+)?$/.test(written);
  const number = Number(isGrouped ? written.replaceAll(/[,_'\s]/g, '') : written);
  return Number.isFinite(number) ? number : text;
}

const TIME_UNITS: [name: RegExp, ms: number][] = [
  [/^(ms|millisecond|msec)s?$/i, 1],
  [/^(s|secs?|seconds?)$/i, 1000],
  [/^(m|mins?|minutes?)$/i, 60_000],
  [/^(h|hrs?|hours?)$/i, 3_600_000],
];

/** A number of milliseconds, or a time such as `30s` or `1.5 min`. */
export function millisecondsOrText(text: string): Json {
  const [, written = '', unit = ''] = /^(.*\d)\s*([a-z]+)$/i.exec(text.trim()) ?? [];
  const amount = numberOrText(written);
  const factor = TIME_UNITS.find(([name]) => name.test(unit))?.[1];
  return factor && typeof amount === 'number' ? Math.round(amount * factor) : numberOrText(text);
}
