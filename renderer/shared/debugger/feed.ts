import { useEffect, useMemo } from 'react';
import { createStore, type StoreApi, useStore } from 'zustand';
import type { ShownEntry } from '#core/adapters/journal/journal.ts';
import { codeOf } from '#core/domain/basics/errors.ts';
import type { Session } from '#core/domain/session/session.ts';
import type { CoreEvent } from '#core/platform/events.ts';
import { call } from '../api/call.ts';
import { transport, useConnection } from '../api/transport.ts';
import { toast } from '../controls/toast.tsx';
import { useWorkspace } from '../navigation/workspace.ts';
import { type TimelineStep, Timeline } from './timeline/timeline.ts';

/** A session as far as it has been read. `session` changes in place, so depend on the `Journal`, which does not. */
export interface Journal {
  session: Session;
  entries: readonly ShownEntry[];
  steps: readonly TimelineStep[];
  feed: Feed;
}

/** The part of a reply that has arrived ahead of its entry. */
export interface Draft {
  text: string;
  reasoning: string;
  /** The call failed, and nothing of the next try has arrived yet. */
  retry?: { message: string; waitMs: number };
}

/** More in one answer would hold up the core. */
const PAGE_ENTRIES = 4000;

const NO_WORDS: Draft = { text: '', reasoning: '' };

interface FeedState {
  journal?: Journal;
  draft?: Draft;
  error?: unknown;
}

/** Follows one session's journal, asking only for the entries that it lacks. */
class Feed {
  readonly store: StoreApi<FeedState> = createStore(() => ({}));
  readonly #workspace: string;
  readonly #id: string;
  readonly #whole: boolean;
  #timeline: Timeline;
  #work: Promise<void> = Promise.resolve();
  #isQueued = false;
  /** A draft that an entry has since been committed after, so that the next delta begins another. */
  #overtaken?: Draft;

  constructor(workspace: string, id: string, whole: boolean) {
    this.#whole = whole;
    this.#workspace = workspace;
    this.#id = id;
    this.#timeline = new Timeline(id);
  }

  /** Gives the function that stops following. */
  follow(): () => void {
    const stops = [
      transport.subscribe((event) => this.#hear(event)),
      useConnection.subscribe((state) => this.#connected(state === 'open')),
    ];
    this.#connected(true);
    return () => stops.forEach((stop) => stop());
  }

  /** The words of a reply that began before this window listened come from the core. */
  #connected(isOpen: boolean): void {
    if (!isOpen) return;
    this.refresh();
    call('debug.replySoFar', { session: this.#id }, this.#workspace).then(
      (draft) => this.store.setState({ draft: draft ?? undefined }),
      // The entries fail likewise, and say why.
      () => {},
    );
  }

  refresh(): void {
    if (this.#isQueued) return;
    this.#isQueued = true;
    this.#work = this.#work.then(() => this.#catchUp());
  }

  /** Reads these entries again with their long texts whole. */
  restore(seqs: readonly number[]): void {
    this.#work = this.#work.then(() => this.#restore(seqs)).catch(toast.error);
  }

  #hear(event: CoreEvent): void {
    if (event.workspace !== this.#workspace) return;
    const { draft } = this.store.getState();
    if (event.type === 'delta' && event.session === this.#id) {
      const before = draft && draft !== this.#overtaken && !draft.retry ? draft : NO_WORDS;
      this.store.setState({ draft: { ...before, [event.channel]: before[event.channel] + event.text } });
    }
    if (event.type === 'retry' && event.session === this.#id)
      this.store.setState({ draft: { ...NO_WORDS, retry: event } });
    if (event.type !== 'changed' || event.topic !== 'sessions') return;
    if (event.key === this.#id) this.#overtaken = draft;
    if (event.key === this.#id || event.key === undefined) this.refresh();
  }

  async #catchUp(): Promise<void> {
    this.#isQueued = false;

    try {
      const entries = await this.#readAfter(this.#timeline.session.seq);
      for (const entry of entries) this.#timeline.add(entry);
      if (entries.length > 0) this.#publish();
      if (this.store.getState().draft === this.#overtaken) this.store.setState({ draft: undefined });
    } catch (error) {
      if (codeOf(error) === 'disconnected') return;
      this.#timeline = new Timeline(this.#id);
      this.store.setState({ error }, true);
    }
  }

  async #restore(seqs: readonly number[]): Promise<void> {
    const entries = [...this.#timeline.entries];
    const clipped = seqs.filter((seq) => entries[seq - 1]?.clipped);
    if (clipped.length === 0) return;
    const whole = await Promise.all(clipped.map((seq) => this.#read({ after: seq - 1, upTo: seq, whole: true })));
    for (const entry of whole.flat()) entries[entry.seq - 1] = entry;
    this.#timeline = new Timeline(this.#id);
    for (const entry of entries) this.#timeline.add(entry);
    this.#publish();
  }

  async #readAfter(seq: number): Promise<ShownEntry[]> {
    const page = await this.#read({ after: seq, upTo: seq + PAGE_ENTRIES, whole: this.#whole });
    return page.length < PAGE_ENTRIES ? page : page.concat(await this.#readAfter(seq + PAGE_ENTRIES));
  }

  #read(range: { after: number; upTo?: number; whole?: boolean }): Promise<ShownEntry[]> {
    return call('sessions.entries', { session: this.#id, ...range }, this.#workspace);
  }

  #publish(): void {
    const { session, entries, steps } = this.#timeline;
    this.store.setState({ error: undefined, journal: { session, entries, steps: [...steps], feed: this } });
  }
}

/** A session, live. Long texts are cut short until `useWholeTexts` asks for them, unless `whole` is set. */
export function useJournal(
  id: string,
  { whole = false }: { whole?: boolean } = {},
): { journal?: Journal; error?: unknown; retry: () => void } {
  const workspace = useWorkspace().id;
  const feed = useMemo(() => new Feed(workspace, id, whole), [workspace, id, whole]);
  useEffect(() => feed.follow(), [feed]);
  return {
    journal: useStore(feed.store, (state) => state.journal),
    error: useStore(feed.store, (state) => state.error),
    retry: () => feed.refresh(),
  };
}

export function useDraft({ feed }: Journal): Draft | undefined {
  return useStore(feed.store, (state) => state.draft);
}

/** Has the long texts of these entries loaded, and says whether they are. Nothing may be edited until they are. */
export function useWholeTexts({ entries, feed }: Journal, seqs: readonly number[]): boolean {
  const wanted = seqs.filter((seq) => entries[seq - 1]?.clipped).join();
  useEffect(() => {
    if (wanted) feed.restore(wanted.split(',').map(Number));
  }, [feed, wanted]);
  return wanted === '';
}

/** The last entry up to `upTo` that has an event which passes `test`, or 0. */
export function lastSeqWith(
  { entries }: Journal,
  test: (event: ShownEntry['events'][number]) => boolean,
  upTo: number = Infinity,
): number {
  return entries.findLast(({ seq, events }) => seq <= upTo && events.some(test))?.seq ?? 0;
}
