import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { Entry } from '#core/domain/session/events.ts';
import type { Summary } from '#core/domain/session/outcome.ts';
import type { Answer, Park } from '#core/domain/session/parks.ts';
import type { Status } from '#core/domain/session/session.ts';
import type { Behind, Period, Statistics } from '#core/domain/session/statistics.ts';
import type { PackedTally } from '#core/domain/session/tally.ts';
import type { Link, Statement } from './chain.ts';

/**
 * Where a workspace's sessions are kept. It takes and gives plain data, and knows nothing of folding or masking.
 * `testing/contract-suite.ts` holds what every adapter must do.
 */
export interface Journal {
  /**
   * Appends to sessions of one tree, all or nothing, with their list and inbox rows. Gives the lease's epoch. The lease
   * is held while the root is left running, and given up when it is left parked or finished.
   *
   * Throws `conflict` if a session has moved on since it was read or the epoch has passed, and `session-busy` for a
   * lease that cannot be taken.
   */
  append(commits: readonly Commit[], options: AppendOptions): Promise<number>;
  /** Ends an epoch of the lease on a root that is still running, which leaves it for any process to resume. */
  release(root: string, epoch: number): Promise<void>;

  /** In order. A gap or an unreadable entry is an error: nothing is ever skipped. Throws `unknown-session`. */
  entries(id: string, range?: EntryRange): Promise<ShownEntry[]>;
  /** The content with this hash, or a part of it. */
  blob(hash: string, part?: { offset: number; length: number }): Promise<Buffer>;
  /** The hashes of all the content that these sessions hold. */
  heldBy(ids: readonly string[]): Promise<string[]>;

  session(id: string): Promise<StoredSession | undefined>;
  /** Most recently changed first. */
  list(filter?: SessionFilter): Promise<Summary[]>;
  /** The newest session of a workflow that a person started in the app, and that opened a turn. Forks do not count. */
  lastStartedInApp(workflow: string): Promise<string | undefined>;
  /** The roots that show as running though no live process holds their lease. */
  interrupted(): Promise<string[]>;
  /** The roots whose summary has a `stop`. */
  stopped(): Promise<Summary[]>;
  /** The roots that wait for input until some time, no later than `dueBy`, in any order. Not those of cases. */
  timed(dueBy?: number): Promise<Summary[]>;
  /** How many roots have each status. */
  counts(): Promise<{ status: Status; count: number }[]>;
  /** What a root and all its descendants have cost so far, in US dollars. */
  costOfTree(root: string): Promise<number>;
  /** The ledger, from the day of `since` on. It keeps what deleted sessions spent. */
  spendingSince(since: number): Promise<Spending[]>;
  /** Adds a model call that is no session's to the ledger. */
  charge(workflow: string, charge: Charge): Promise<void>;

  /** What the sessions of a period had done when each last stopped. A deleted session no longer counts. */
  statistics(period: Period): Promise<Statistics>;
  /** How many sessions are behind one of those figures, and the first `limit` of them, each with its share. */
  sessionsBehind(
    figure: Period & Behind,
    limit: number,
  ): Promise<{ count: number; sessions: (Summary & { amount: number })[] }>;

  request(id: string): Promise<RequestRecord | undefined>;
  /** Oldest first. */
  openRequests(): Promise<RequestRecord[]>;
  /** Newest first, and read as they are needed: all of them, or one root's. They stay when their session is deleted. */
  answeredRequests(session?: string, search?: Search): AsyncIterable<RequestRecord>;

  /** The hash chain, oldest first. `append` adds each decision to it, and nothing removes one. */
  history(): Promise<Link[]>;
  /** Adds what is decided outside sessions, unless its id is there. It must hold no secret. It makes no journal. */
  addToHistory(statements: readonly Statement[]): Promise<void>;
  /** The chain and, as of the same moment, what each answered request hashes to now, by id. */
  auditHistory(): Promise<{ links: Link[]; stored: Record<string, string> }>;

  /** The roots that `delete` would take: never one that is open, or whose sub-workflows a fork needs. */
  deletable(choice: Deletion): Promise<string[]>;
  /** Deletes roots with their descendants, and the content that nothing else holds. Gives them batch by batch. */
  delete(choice: Deletion): AsyncIterable<{ id: string; folder: string }[]>;
  size(): Promise<JournalSize>;
  /** Gives a little of the reusable room back to the disk, and tells whether there is more. It may block its thread. */
  shrinkStep(): Promise<boolean>;

  /**
   * Calls `listener` soon after another process has changed anything, for as long as the workspace is open. With no
   * `change`, anything may have changed.
   */
  onOthersChange(listener: (change?: SessionChange) => void): void;
}

/** Where a session stands after one or more appends. */
export interface SessionChange {
  id: string;
  seq: number;
  /** Of its root's lease. */
  epoch: number;
  /** Whether they changed the inbox. */
  inbox: boolean;
}

/** What one append does to one session. */
export interface Commit {
  /** The session's list row, once it has these entries. */
  summary: Summary;
  /** What the model calls in these entries cost, if they were made here. The ledger has it under the root's workflow. */
  charge?: Charge;
  /** What the session has done in each state so far, in place of its earlier tallies. */
  tallies?: PackedTally[];
  /** They follow on from the session's last. An entry numbered 1 makes the session. */
  entries: readonly Entry[];
  /** Content that the entries name, by hash. */
  blobs?: ReadonlyMap<string, Uint8Array>;
  /** Makes the session first, as a copy of this one's earlier entries. Throws `unknown-session` if it is gone. */
  copyOf?: string;
  /** The root's open request ends: as a decision record if it was `decided`. Then `opened` and `others` are the open ones. */
  inbox?: { decided?: Answer; opened?: Park; others?: readonly Park[] };
}

export interface AppendOptions {
  /**
   * The epoch that an earlier append gave. An input from outside has none, and begins a new one: `take` unless a live
   * process holds the lease, and `seize` even then.
   */
  lease: number | 'take' | 'seize';
  /** Wait for the disk. Needed for a decision, and before an outside effect. */
  sync?: boolean;
}

export interface EntryRange {
  after?: number;
  upTo?: number;
  /** Leaves each long text as its beginning, and marks the entries that have one. For display. */
  clip?: boolean;
}

export type ShownEntry = Entry & { clipped?: boolean };

export interface StoredSession {
  summary: Summary;
  /** The number of its last entry. */
  seq: number;
  /** The name of its folder in `sessions/`, which no other session has in any letter case. */
  folder: string;
}

export interface Search {
  /** Words that must each be part of a name, or begin a word that was said in the session. See `basics/search.ts`. */
  search?: string;
  /** By slug. They count among the names, and the journal does not keep them. */
  workflowTitles?: Record<string, string>;
}

export interface SessionFilter extends Search {
  workflow?: string;
  statuses?: Status[];
  /** Last changed at or after this time, in epoch milliseconds. */
  since?: number;
  /** Sub-workflow sessions and those of cases are left out unless asked for. */
  children?: boolean;
  cases?: boolean;
  limit?: number;
}

/** Something that a session waits for, or a decision that was made. */
export interface RequestRecord {
  /** The root session, on whose id it is answered. */
  session: string;
  sessionTitle?: string;
  park: Park;
  answer?: Answer;
  answeredAt?: number;
}

export interface Charge {
  costUsd: number;
  /** How many calls had no known price. */
  unpriced: number;
}

/** What a workflow spent on models in a day. `costUsd` is a lower bound while `unpriced` calls are among theirs. */
export interface Spending {
  /** In local time, as `2026-03-14`. */
  day: string;
  /** Empty for the Agent evals that no session asked for. */
  workflow: string;
  /** How many were started. */
  sessions: number;
  costUsd?: number;
  unpriced: number;
}

/** The root sessions that fit all that is given. */
export interface Deletion {
  ids?: readonly string[];
  /** Last changed before this time, in epoch milliseconds. */
  before?: number;
  workflow?: string;
}

export interface JournalSize {
  sessions: number;
  /** What the journal holds, and the room in it that deleted sessions have left for new ones. */
  journalBytes: number;
  reusableBytes: number;
}

export function unknownSession(id: string): SignalboxError {
  return new SignalboxError('unknown-session', `There is no session "${id}" in this workspace.`);
}
