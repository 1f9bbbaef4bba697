import { messageOf } from '../basics/errors.ts';
import { error, type Finding, listOf } from './diagnostics.ts';
import { SIGNATURE_RULES, type SignatureRule } from './schema.ts';
import type { SignatureEntry, ValueType } from './spec.ts';
import { magnitude, TYPES } from './value-types.ts';

/** The limit of the linear-time engine. */
const MAX_COUNT = 1000;

const ORDERED: ValueType[] = ['integer', 'number', 'date', 'date-time'];

/** The types that each of contract 3's rules applies to. */
const RULE_TYPES: Record<SignatureRule, readonly ValueType[]> = {
  format: ['string'],
  pattern: ['string'],
  enum: ['string'],
  minLength: ['string'],
  maxLength: ['string'],
  content: ['string'],
  minimum: ORDERED,
  maximum: ORDERED,
  minItems: ['array'],
  maxItems: ['array'],
  accept: ['file'],
  maxSize: ['file'],
};

const RANGES = [
  ['minLength', 'maxLength'],
  ['minimum', 'maximum'],
  ['minItems', 'maxItems'],
] as const;

/** The load errors in the rules of one signature entry. */
export function ruleFindings(entry: SignatureEntry): Finding[] {
  const findings = SIGNATURE_RULES.flatMap((rule) => {
    const problem = entry[rule] !== undefined && ruleProblem(entry, rule);
    return problem ? [error(`${entry.field}.${rule}`, `"${rule}" ${problem}.`)] : [];
  });
  if (findings.length > 0) return findings;
  // `today` and `now` come out as NaN, which is above and below nothing.
  return RANGES.filter(([low, high]) => magnitude(entry[low] ?? NaN, NaN) > magnitude(entry[high] ?? NaN, NaN)).map(
    ([low, high]) => error(`${entry.field}.${low}`, `"${low}" is above "${high}", so no value fits.`),
  );
}

function ruleProblem(entry: SignatureEntry, rule: SignatureRule): string | false {
  const { type } = entry;
  if (!type || !RULE_TYPES[rule].includes(type)) return `needs the type ${listOf(RULE_TYPES[rule], 'or')}`;
  if (rule === 'pattern') return entry.format ? 'cannot be combined with "format"' : patternProblem(entry.pattern!);
  if (rule === 'enum') return new Set(entry.enum).size < entry.enum!.length && 'lists a value twice';
  if (rule !== 'minimum' && rule !== 'maximum') return false;
  const moving = type === 'date' ? 'today' : type === 'date-time' ? 'now' : undefined;
  const fits = entry[rule] === moving || TYPES[type].conforms(entry[rule]);
  return !fits && `must be ${TYPES[type].noun}${moving ? ` or "${moving}"` : ''}`;
}

function patternProblem(pattern: string): string | false {
  try {
    new RegExp(pattern, 'u');
  } catch (thrown) {
    return `is not valid. ${messageOf(thrown)}`;
  }
  // Escapes and classes are consumed whole, so that what they hold is not mistaken for syntax.
  const tokens: string[] = pattern.match(/\\u\{|\\.|\[(?:\\.|[^\]\\])*\]|\(\?<?[=!]|\{[\d,]+\}|./gs) ?? [];
  if (tokens.some((token) => /^(\(\?|\\[1-9k])/.test(token))) return 'cannot use a lookaround or a backreference';
  return largestCount(tokens) > MAX_COUNT && `cannot count past ${MAX_COUNT}; bound the length with "maxLength"`;
}

/** The most copies that counts such as `{2,5}` make of any piece. Nested counts multiply. */
function largestCount(tokens: readonly string[]): number {
  const groups = [1];
  let piece = 1;
  for (const token of tokens) {
    if (token === '(') groups.push(1);
    if (/^\{./.test(token)) piece *= Math.max(1, ...token.slice(1, -1).split(',').map(Number));
    else piece = token === ')' ? groups.pop()! : 1;
    groups.push(Math.max(groups.pop()!, piece));
  }
  return groups[0]!;
}
