import { verdictStoreOf } from '#core/adapters/verdicts/store.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { fitsTheStore, type SharedRecord } from '#core/verify/remote/record.ts';
import type { Core } from '#core/workspace/core.ts';

const CLOCK_SKEW_MS = 10 * 60_000;

/** Says whether the record is new. */
export async function addEntry(core: Core, record: SharedRecord, publisher: string): Promise<boolean> {
  const { key, executionId } = record;
  const [now, completedAt] = [Date.now(), Date.parse(record.completedAt)];
  if (!fitsTheStore(record, JSON.stringify(record)))
    throw new SignalboxError('too-large', 'A summary has at most 256 KiB, and a full record 16 MiB.');
  // The latest verdict wins, so one from the future could never be overruled.
  if (completedAt > now + CLOCK_SKEW_MS)
    throw new SignalboxError('invalid-request', 'The record was completed in the future. Check both clocks.');
  const json = JSON.stringify({ ...record, publisher, publishedAt: new Date(now).toISOString() });
  return verdictStoreOf(core).add({ key, execution: executionId, completedAt, publisher, record: json });
}

/** The JSON of the record that completed last under each key. */
export function latestEntries(core: Core, keys: readonly string[]): AsyncGenerator<string> {
  return verdictStoreOf(core).latest(keys);
}
