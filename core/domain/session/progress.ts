import type { SignInMethod } from '../access/principal.ts';
import type { Json } from '../basics/json.ts';

/** A file's content at one moment. One that was missing has none. */
interface Version {
  hash?: string;
  bytes?: number;
}

/** Who did something, as the host established it. */
export interface Signature {
  by: string;
  signedInBy: SignInMethod | 'system';
  at: string;
}

/** One person's part of a decision that takes several. */
export interface Approval extends Signature {
  /** The number of the transition, from 1. */
  choice: number;
  comment?: string;
  evidence?: (Version & { path: string })[];
  /** A hash of the evidence and the variables. It counts only while they are the same. */
  basis: string;
  /** It was given before a change, or its giver has chosen anew. */
  voided?: boolean;
}

export type Correction = Signature &
  ({ variable: string; before?: Json; after: Json } | { file: string; before?: Version; after: Version });

/** What has happened to a request that is still open. */
export interface Progress {
  approvals?: Approval[];
  corrections?: Correction[];
  handedOver?: Signature & { to: string };
}

export function standingApprovals({ approvals = [] }: Progress = {}): Approval[] {
  return approvals.filter(({ voided }) => !voided);
}

/** Every version of a file that a record names besides its final evidence. */
export function earlierVersions({ approvals = [], corrections = [] }: Progress = {}): Version[] {
  return [
    ...approvals.flatMap(({ evidence = [] }) => evidence),
    ...corrections.flatMap((correction) => ('file' in correction ? [correction.before ?? {}, correction.after] : [])),
  ];
}

export function describeCorrection(correction: Correction): string {
  const [name, before, after] =
    'file' in correction
      ? [correction.file, ...[correction.before?.hash, correction.after.hash].map((hash) => hash && `sha256:${hash}`)]
      : [correction.variable, JSON.stringify(correction.before), JSON.stringify(correction.after)];
  return `${correction.by} changed ${name} from ${before ?? 'nothing'} to ${after}`;
}
