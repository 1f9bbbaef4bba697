// Matches the regular expressions that picomatch writes without backtracking, in time proportional to the pattern
// times the text. RE2 cannot do it, since they are full of lookaheads.

const TOKENS = /\\u\w{4}|\\.|\[(?:\\.|[^\]\\])*\]|\((?:\?(?:<?[=!]|<[^>]*>|:))?|(?:[*+?]|\{\d+(?:,\d*)?\})\??|./gs;
const QUANTIFIER = /^(?:([*+?])|\{(\d+)(,?)(\d*)\})/;

interface State {
  /** With this, the state consumes a character. */
  takes?: (code: number) => boolean;
  /** With this, the state can be passed only at some places. */
  holds?: (subject: Subject, at: number) => boolean;
  /** Empty in the state that ends a match. */
  next: State[];
  /** The last round of a scan that reached it. */
  round: number;
}

interface Subject {
  text: string;
  /** By a lookaround's first state, the places where its pattern matches. */
  looks: Map<State, Uint8Array>;
}

/** A part of a pattern: it builds its states in front of `next`, for reading in one direction. */
type Part = (next: State, direction: Direction) => State;
type Direction = 1 | -1;

/** What `new RegExp(source, 's').test` does, for a valid source with no backreference or word boundary. */
export function linearMatcher(source: string): (text: string) => boolean {
  const start = parse(source.match(TOKENS) ?? [])(state([]), 1);
  return (text) => scan(start, { text, looks: new Map() }, 1).includes(1);
}

function state(next: State[], takes?: State['takes'], holds?: State['holds']): State {
  return { takes, holds, next, round: 0 };
}

function parse(tokens: readonly string[]): Part {
  let index = 0;
  // Each wildcard brings the same few lookaheads, and each of them costs a scan.
  const looks = new Map<string, Part>();

  function alternatives(): Part {
    const branches: Part[][] = [[]];
    for (let token; (token = tokens[index++]) !== undefined && token !== ')';) {
      const parts = branches.at(-1)!;
      const quantifier = QUANTIFIER.exec(token);
      if (token === '|') branches.push([]);
      else if (quantifier) parts.push(repeated(parts.pop()!, quantifier));
      else parts.push(token.startsWith('(') ? group(token) : atom(token));
    }
    return (next, direction) => state(branches.map((parts) => sequence(parts)(next, direction)));
  }

  function group(opening: string): Part {
    const from = index - 1;
    const body = alternatives();
    if (!/[=!]$/.test(opening)) return body;
    const source = tokens.slice(from, index).join('');
    if (!looks.has(source)) looks.set(source, lookaround(opening, body));
    return looks.get(source)!;
  }

  return alternatives();
}

function sequence(parts: readonly Part[]): Part {
  return (next, direction) =>
    (direction === 1 ? parts.toReversed() : parts).reduce((rest, part) => part(rest, direction), next);
}

function atom(token: string): Part {
  if (token === '^') return (next) => state([next], undefined, (_, at) => at === 0);
  if (token === '$') return (next) => state([next], undefined, ({ text }, at) => at === text.length);
  const pattern = new RegExp(token, 's');
  const known: boolean[] = [];
  return (next) => state([next], (code) => (known[code] ??= pattern.test(String.fromCharCode(code))));
}

function repeated(part: Part, [, sign, least, comma, most]: RegExpExecArray): Part {
  const min = sign ? Number(sign === '+') : Number(least);
  const max = sign === '?' ? 1 : sign || (comma && !most) ? Infinity : Number(most || least);
  const optional: Part = (next, direction) => {
    const choice = state([next]);
    choice.next.push(part(max === Infinity ? choice : next, direction));
    return choice;
  };
  return sequence(Array.from({ length: max === Infinity ? min + 1 : max }, (_, n) => (n < min ? part : optional)));
}

/** One scan from the text's far end finds all the places at which a lookaround holds. */
function lookaround(opening: string, body: Part): Part {
  const direction = opening.includes('<') ? 1 : -1;
  const start = body(state([]), direction);
  const wanted = Number(opening.endsWith('='));
  const holds: State['holds'] = (subject, at) => {
    if (!subject.looks.has(start)) subject.looks.set(start, scan(start, subject, direction));
    return subject.looks.get(start)![at] === wanted;
  };
  return (next) => state([next], undefined, holds);
}

let rounds = 0;

/** Follows every way through the pattern, from every place, at once, and marks each place at which one of them ends. */
function scan(start: State, subject: Subject, direction: Direction): Uint8Array {
  const { text } = subject;
  const ends = new Uint8Array(text.length + 1);
  let [here, ahead]: [State[], State[]] = [[], []];
  for (let at = direction === 1 ? 0 : text.length; at >= 0 && at <= text.length; at += direction) {
    const round = ++rounds;
    here.push(start);
    const index = direction === 1 ? at : at - 1;
    const code = index >= 0 && index < text.length ? text.charCodeAt(index) : 0;
    for (let reached; (reached = here.pop());) {
      if (reached.round === round) continue;
      reached.round = round;
      if (reached.next.length === 0) ends[at] = 1;
      if (reached.takes?.(code) === false || reached.holds?.(subject, at) === false) continue;
      for (const next of reached.next) (reached.takes ? ahead : here).push(next);
    }
    [here, ahead] = [ahead, here];
  }
  return ends;
}
