import * as z from 'zod';
import type { Json, JsonObject } from '../basics/json.ts';
import { SIGNATURE_RULES } from './schema.ts';
import { describeValue } from './shape.ts';
import type { SignatureEntry } from './spec.ts';
import { magnitude, TYPES } from './value-types.ts';
import { readPath, type Variables } from './variables.ts';

export interface ValueContext {
  /** Epoch milliseconds, for the bounds `today` and `now`. */
  nowMs: number;
  /** The size in bytes of the file that a `file` value names. Without it, `maxSize` goes unchecked. */
  fileSize?: (path: string) => number | undefined;
}

const FORMATS = {
  email: {
    noun: 'an email address',
    test: (value: string) => z.regexes.html5Email.test(value) && value.split('@')[1]!.includes('.'),
  },
  url: {
    noun: 'an http or https URL',
    test: (value: string) => /^https?:\/\/(?![^/?#]*@)(?!\/)[^\s\p{Cc}\\]+$/iu.test(value) && URL.canParse(value),
  },
  phone: { noun: 'a phone number in E.164 form', test: (value: string) => /^\+[1-9]\d{1,14}$/.test(value) },
};

/**
 * Why a value does not fit its entry, as in `'seats' must be at most 40`: its wrong type, else its first broken
 * rule. Asynchronous only because the engine for `pattern` loads on first use.
 */
export async function valueIssue(
  entry: SignatureEntry,
  value: Json,
  context: ValueContext,
): Promise<string | undefined> {
  if (entry.type === undefined) return undefined;
  const { noun, conforms } = TYPES[entry.type];
  if (!conforms(value))
    return `'${entry.name}' must be ${noun}, but is ${value === null ? 'null' : describeValue(value)}`;
  const broken =
    entry.type === 'string' ? await brokenTextRule(entry, value as string) : brokenRule(entry, value, context);
  return broken && `'${entry.name}' must ${broken}`;
}

/** The entries of a signature that `values` leaves unset, and the issue of each value that does not fit. */
export async function signatureIssues(
  signature: readonly SignatureEntry[],
  values: Variables,
  context: ValueContext,
): Promise<{ missing: string[]; invalid: { name: string; message: string }[] }> {
  const missing = [];
  const invalid = [];
  for (const entry of signature) {
    const value = readPath(values, entry.name);
    const message = value !== undefined && (await valueIssue(entry, value, context));
    if (value === undefined) missing.push(entry.name);
    if (message) invalid.push({ name: entry.name, message });
  }
  return { missing, invalid };
}

async function brokenTextRule(entry: SignatureEntry, value: string): Promise<string | undefined> {
  const { format, pattern, minLength = 0, maxLength = Infinity } = entry;
  if (format && !FORMATS[format].test(value)) return `be ${FORMATS[format].noun}`;
  if (pattern !== undefined && !(await import('./pattern.ts')).matchesPattern(pattern, value))
    return `match the pattern ${pattern}`;
  if (entry.enum && !entry.enum.includes(value))
    return `be one of ${entry.enum.map((word) => JSON.stringify(word)).join(', ')}`;
  const length = value.replace(/[\u{10000}-\u{10FFFF}]/gu, '.').length;
  if (length < minLength) return `have at least ${minLength} characters`;
  return length > maxLength ? `have at most ${maxLength} characters` : undefined;
}

function brokenRule(entry: SignatureEntry, value: Json, { nowMs, fileSize }: ValueContext): string | undefined {
  const { minimum, maximum, minItems = 0, maxItems = Infinity, accept, maxSize } = entry;
  const above = (low: Json, high: Json): boolean =>
    magnitude(low as number | string, nowMs) > magnitude(high as number | string, nowMs);
  if (minimum !== undefined && above(minimum, value)) return `be at least ${minimum}`;
  if (maximum !== undefined && above(value, maximum)) return `be at most ${maximum}`;
  if (Array.isArray(value) && value.length < minItems) return `have at least ${minItems} items`;
  if (Array.isArray(value) && value.length > maxItems) return `have at most ${maxItems} items`;
  if (typeof value !== 'string') return undefined;
  if (accept && !accept.some((extension) => value.toLowerCase().endsWith(extension.toLowerCase())))
    return `be a ${accept.join(' or ')} file`;
  if (maxSize === undefined || (fileSize?.(value) ?? 0) <= bytesOf(maxSize)) return undefined;
  return `be at most ${maxSize}${typeof maxSize === 'number' ? ' bytes' : ''}`;
}

function bytesOf(size: number | string): number {
  return typeof size === 'number' ? size : Math.round(Number.parseFloat(size) * (size.endsWith('MB') ? 1e6 : 1e3));
}

/**
 * The JSON Schema of an object that holds a signature's variables, all required. What JSON Schema has no keyword for
 * goes under `formatMinimum`, `formatMaximum`, `x-accept` and `x-maxSize` (bytes).
 */
export function signatureJsonSchema(signature: readonly SignatureEntry[]): JsonObject {
  return {
    type: 'object',
    properties: Object.fromEntries(signature.map((entry) => [entry.name, entrySchema(entry)])),
    required: signature.map(({ name }) => name),
  };
}

function entrySchema(entry: SignatureEntry): JsonObject {
  const { name: _name, field: _field, type, format, content, minimum, maximum, accept, maxSize, ...same } = entry;
  const formatted = type === 'date' || type === 'date-time' || type === 'file';
  const keywords = {
    type: formatted ? 'string' : type,
    format: formatted ? type : format === 'url' ? 'uri' : format,
    ...same,
    contentMediaType: content && `text/${content === 'text' ? 'plain' : content}`,
    ...(formatted ? { formatMinimum: minimum, formatMaximum: maximum } : { minimum, maximum }),
    'x-accept': accept,
    'x-maxSize': maxSize && bytesOf(maxSize),
  };
  return Object.fromEntries(Object.entries(keywords).filter(([, value]) => value !== undefined)) as JsonObject;
}

/** One line for a prompt: `seats (integer, maximum 40) — How many people attend.` */
export function renderSignatureEntry(entry: SignatureEntry): string {
  const rules = SIGNATURE_RULES.flatMap((rule) =>
    entry[rule] === undefined ? [] : `${rule} ${[entry[rule]].flat().join(' | ')}`,
  );
  const type = entry.type ? ` (${[entry.type, ...rules].join(', ')})` : '';
  return `${entry.name}${type}${entry.description ? ` — ${entry.description.trim().replace(/\s+/g, ' ')}` : ''}`;
}
