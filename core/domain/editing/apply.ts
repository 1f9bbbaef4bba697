import { isAlias, type ParsedNode } from 'yaml';
import { tolerating } from '../basics/errors.ts';
import { valueAt, type JsonObject } from '../basics/json.ts';
import { type Edit, type Path, perform, performEdits, refuse, sameValue, type EntryChange } from './edits.ts';
import { excerptOf } from './excerpt.ts';
import { anchoredWithin, Source } from './source.ts';
import { type KeyOrder, type Splice, splice, Splicer } from './splices.ts';
import { styleOf } from './style.ts';
import { Writer } from './writer.ts';

/** One parse's worth of work: the splices, the steps that they perform, and the steps left for later. */
interface Round {
  splices: Splice[];
  done: EntryChange[];
  waiting: EntryChange[];
}

/**
 * Applies edits to a valid YAML text by replacing only the ranges that they concern. The result is parsed and
 * compared with the intended data; what cannot be done faithfully throws `edit-refused`.
 */
export function applyEdits(text: string, edits: readonly Edit[], keyOrder?: KeyOrder): string {
  if (edits.length === 0) return text;
  let source = new Source(excerptOf(text, neededBy(edits)));
  const intended = source.value();
  let steps = performEdits(intended, edits);
  if (steps.length === 0) return text;
  const style = styleOf(source);
  // A block scalar swallows an indented comment after it; quotes are the way out.
  const writers = [true, false].map((blockScalars) => new Writer(style, { blockScalars }));

  const shared = sharedChange(source, steps, writers[0] as Writer, keyOrder);
  if (shared && parseIfEqual(splice(source.text, shared), intended)) return splice(text, shared);

  while (steps.length > 0) {
    const { round, next } = checkedRound(source, steps, writers, keyOrder);
    [text, source, steps] = [splice(text, round.splices), next, round.waiting];
  }
  return text;
}

function neededBy(edits: readonly Edit[]): (top: string, key: string) => boolean {
  const paths = edits.flatMap((edit) =>
    edit.op === 'rename' ? [edit.path, edit.path.with(-1, edit.to)] : [edit.path],
  );
  const needed = new Set(paths.map((path) => nameOf(path.slice(0, 2))));
  return (top, key) => needed.has('') || needed.has(nameOf([top])) || needed.has(nameOf([top, key]));
}

const nameOf = (path: Path): string => path.map((key) => `${key}\0`).join('');

/** Plans as many steps together as come out right, down to one at a time. */
function checkedRound(
  source: Source,
  steps: EntryChange[],
  writers: Writer[],
  keyOrder?: KeyOrder,
): { round: Round; next: Source } {
  for (let count = steps.length; count > 0; count >>= 1) {
    for (const writer of writers) {
      const round = plan(source, steps.slice(0, count), new Splicer(source, writer, keyOrder));
      const expected = source.value();
      for (const step of round.done) perform(expected, step);
      const next = parseIfEqual(splice(source.text, round.splices), expected);
      if (next && (round.done.length > 0 || next.text !== source.text)) {
        return { round: { ...round, waiting: [...round.waiting, ...steps.slice(count)] }, next };
      }
    }
  }
  const [{ parent, key }] = steps as [EntryChange];
  return refuse([...parent, key], 'the way it is written cannot be kept. Change it in the text.');
}

export function parseIfEqual(text: string, expected: JsonObject): Source | undefined {
  const source = new Source(text);
  const value = tolerating(() => source.value(), ['edit-refused']);
  return sameValue(value, expected) ? source : undefined;
}

function plan(source: Source, steps: EntryChange[], splicer: Splicer): Round {
  const round: Round = { splices: [], done: [], waiting: [] };
  const claims = new Claims();
  const taken: { splice: Splice; parent: string }[] = [];
  const take = (splices: Splice[], parent: string): boolean => {
    if (splices.some((a) => taken.some((b) => collide(a, b.splice, parent === b.parent)))) return false;
    taken.push(...splices.map((splice) => ({ splice, parent })));
    return true;
  };
  let data: JsonObject | undefined;

  for (const step of steps) {
    const free = claims.claim(reachOf(source, step));
    const aliases = free ? aliasesInTheWay(source, step) : [];
    // An alias that would carry the change elsewhere, or hides the place to change, is first written out in full.
    for (const path of aliases) {
      const entry = source.trail(path).at(-1);
      const value = valueAt((data ??= source.value()), path);
      if (value === undefined || !entry)
        refuse([...step.parent, step.key], 'an alias shares it. Change it in the text.');
      take(splicer.replace(entry, path, value), nameOf(path));
    }
    const done = free && aliases.length === 0 && take(splicer.splicesOf(step), nameOf(step.parent));
    round[done ? 'done' : 'waiting'].push(step);
  }
  round.splices = taken.map(({ splice }) => splice);
  return round;
}

/** When an anchor and all its aliases change alike, as on a rename, only the anchor needs to. */
function sharedChange(source: Source, steps: EntryChange[], writer: Writer, keyOrder?: KeyOrder): Splice[] | undefined {
  const direct = steps.filter(({ parent, key, op }) => {
    const path = op === 'replace' ? [...parent, key] : parent;
    return !isAlias(source.trail(path).at(-1)?.node);
  });
  if (direct.length === steps.length || direct.some(({ op }) => op !== 'replace' && op !== 'rename')) return undefined;
  if (direct.some(({ parent, key }) => source.trail([...parent, key]).length <= parent.length)) return undefined;
  const splicer = new Splicer(source, writer, keyOrder);
  return direct.flatMap((step) => splicer.splicesOf(step));
}

function collide(a: Splice, b: Splice, siblings: boolean): boolean {
  if (a.start > b.end || b.start > a.end) return false;
  const bothInsert = a.start === a.end && b.start === b.end;
  const onlyTouch = a.start < a.end && b.start < b.end && (a.start === b.end || b.start === a.end);
  return !(siblings && (bothInsert || onlyTouch));
}

/** The places whose meaning a step changes. In a list that is every entry, since they are renumbered. */
function reachOf(source: Source, step: EntryChange): Path[] {
  const { parent, key } = step;
  const trail = source.trail(parent);
  // Under an alias nothing is known about the parent, so the step takes all of it.
  if (trail.length < parent.length || isAlias(trail.at(-1)?.node)) return [parent];
  if (step.op === 'rename')
    return [
      [...parent, key],
      [...parent, step.to],
    ];
  return step.op !== 'replace' && /^\d+$/.test(String(key)) ? [parent] : [[...parent, key]];
}

/** Tells steps that may share a parse from those that must see the result of an earlier one. */
class Claims {
  readonly #claimed = new Set<string>();
  readonly #above = new Set<string>();

  /** Whether the paths were free. They are claimed either way, so that later steps keep their order. */
  claim(paths: Path[]): boolean {
    const lines = paths.map((path) =>
      Array.from({ length: path.length + 1 }, (_, depth) => nameOf(path.slice(0, depth))),
    );
    const free = lines.every(
      (line) => !this.#above.has(line.at(-1) ?? '') && !line.some((name) => this.#claimed.has(name)),
    );
    for (const line of lines) {
      for (const name of line) this.#above.add(name);
      this.#claimed.add(line.at(-1) ?? '');
    }
    return free;
  }
}

function aliasesInTheWay(source: Source, { op, parent, key }: EntryChange): Path[] {
  const trail = source.trail(parent);
  const last = trail.at(-1);
  if (isAlias(last?.node)) return [trail.map((entry) => entry.key)];
  const rewritten =
    op === 'move'
      ? last
      : op === 'replace' || op === 'delete'
        ? source.trail([...parent, key])[parent.length]
        : undefined;
  const above = trail.map(({ node }) => node).filter((node): node is ParsedNode => Boolean(node?.anchor));
  return [...above, ...anchoredWithin(rewritten?.node ?? null)].flatMap((node) => source.aliasesOf(node));
}
