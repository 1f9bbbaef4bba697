import * as z from 'zod';
import { isObject, type Json, jsonOrNothing } from '../basics/json.ts';
import type { ValueType } from './spec.ts';

const DATE_TIME = /^(.{10})[Tt]([01]\d|2[0-3]):[0-5]\d:([0-5]\d|60)(\.\d+)?([Zz]|[+-]([01]\d|2[0-3]):[0-5]\d)$/;

function isDate(value: unknown): boolean {
  return typeof value === 'string' && z.regexes.date.test(value);
}

function isFilePath(value: unknown): boolean {
  if (typeof value !== 'string' || value.includes('\\')) return false;
  const segments = value.replace(/^\//, '').split('/');
  return segments.every((segment) => !['', '.', '..'].includes(segment));
}

/** The nine types: what conforms to each, and how a message names it. Nothing is coerced. */
export const TYPES: Record<ValueType, { noun: string; conforms: (value: unknown) => boolean }> = {
  string: { noun: 'a string', conforms: (value) => typeof value === 'string' },
  integer: { noun: 'an integer', conforms: (value) => typeof value === 'bigint' || Number.isInteger(value) },
  number: { noun: 'a number', conforms: (value) => typeof value === 'bigint' || Number.isFinite(value) },
  boolean: { noun: 'a boolean', conforms: (value) => typeof value === 'boolean' },
  date: { noun: 'a date (YYYY-MM-DD)', conforms: isDate },
  'date-time': {
    noun: 'a date-time (RFC 3339, with an offset)',
    conforms: (value) => typeof value === 'string' && isDate(DATE_TIME.exec(value)?.[1]),
  },
  object: { noun: 'an object', conforms: isObject },
  array: { noun: 'an array', conforms: Array.isArray },
  file: { noun: 'a file path from the workspace root', conforms: isFilePath },
};

/** What a text from a form or a cell means as a value of this type. One that means none stays text, to be refused as that. */
export function valueFromText(type: ValueType | undefined, text: string): Json {
  if (!type || !['integer', 'number', 'boolean', 'object', 'array'].includes(type)) return text;
  // What a ticked checkbox sends.
  if (type === 'boolean' && text === 'on') return true;
  const value = jsonOrNothing(type === 'boolean' ? text.toLowerCase() : text);
  return value !== undefined && TYPES[type].conforms(value) ? value : text;
}

/** A number, date or date-time, or `today` or `now`, as a number to compare. */
export function magnitude(value: number | bigint | string, nowMs: number): number | bigint {
  if (typeof value !== 'string') return value;
  if (value === 'now') return nowMs;
  if (value === 'today') return nowMs - (nowMs % 86_400_000);
  // `Date` knows no leap second.
  return Date.parse(value.toUpperCase().replace(':60', ':59'));
}
