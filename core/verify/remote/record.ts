import * as z from 'zod';
import { jsonObject } from '#core/domain/basics/json-shapes.ts';

export const MAX_KEYS = 1000;
export const MAX_BYTES = { summary: 256 * 1024, full: 16 * 1024 * 1024 };

export const SCOPES = ['read', 'publish', 'human'] as const;
export type StoreScope = (typeof SCOPES)[number];

export const recordKey = z.hash('sha256');
const name = z.string().min(1).max(500);
const moment = z.iso.datetime({ offset: true });

/** A verdict as artifactize's team store carries it. Fields that are not known here are kept. */
export const sharedRecord = z.looseObject({
  schema: z.literal(2),
  key: recordKey,
  evalDefHash: name,
  fingerprints: z.record(z.string(), z.string()),
  artifactKinds: z.record(z.string(), z.string()).optional(),
  verdict: z.enum(['GREEN', 'RED']),
  result: jsonObject.nullish(),
  profile: z.looseObject({ kind: name }),
  evalId: name,
  runId: name,
  executionId: name,
  reviewer: name.nullish(),
  startedAt: moment,
  completedAt: moment,
  /** Only in a full record. */
  execution: jsonObject.nullish(),
  /** The server sets it, to the token's label. */
  publisher: name.nullish(),
});
export type SharedRecord = z.output<typeof sharedRecord>;

export function scopesToPublish({ profile, reviewer }: SharedRecord): StoreScope[] {
  return profile.kind === 'human' || reviewer ? ['publish', 'human'] : ['publish'];
}

export function fitsTheStore({ execution }: SharedRecord, json: string): boolean {
  return Buffer.byteLength(json) <= MAX_BYTES[execution ? 'full' : 'summary'];
}
