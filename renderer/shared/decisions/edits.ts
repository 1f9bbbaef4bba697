import { useEffect, useState } from 'react';
import { create } from 'zustand';
import { createJSONStorage, persist } from 'zustand/middleware';
import type { Correction } from '#core/domain/session/progress.ts';
import type { RequestDetail } from '#core/features/inbox/request.ts';
import { type ItemKey, keyOf } from './words.ts';

/** By variable or path, as typed. */
type Edits = Record<string, string>;

const NONE: Edits = {};

/** By item. They outlast a reload, and a phone that puts the tab to sleep. */
const useAllEdits = create<Record<string, Edits | undefined>>()(
  persist(() => ({}), { name: 'corrections', storage: createJSONStorage(() => sessionStorage) }),
);

/** The corrections that this user has typed for an item and not sent. */
export function useEdits(item: ItemKey): Edits {
  return useAllEdits((all) => all[keyOf(item)] ?? NONE);
}

/** With no text, the edit is taken back. */
export function setEdit(item: ItemKey, name: string, text?: string): void {
  const { [name]: _old, ...others } = useAllEdits.getState()[keyOf(item)] ?? {};
  useAllEdits.setState({ [keyOf(item)]: text === undefined ? others : { ...others, [name]: text } });
}

export function dropEdits(item: ItemKey): void {
  useAllEdits.setState({ [keyOf(item)]: undefined });
}

export function hasEdits(item: ItemKey): boolean {
  return Object.keys(useAllEdits.getState()[keyOf(item)] ?? NONE).length > 0;
}

const lastSeen = new Map<string, number>();

/** How many of an item's corrections this window has shown. */
export function correctionsSeen(item: ItemKey): number {
  return lastSeen.get(keyOf(item)) ?? 0;
}

/** The corrections that have come since the item was opened. A figure must not change unnoticed under a finger. */
export function useNewCorrections(
  { id, workspace, park }: RequestDetail,
  ownName?: string,
): { count: number; unseen: Correction[]; markSeen: () => void } {
  const all = park.progress?.corrections ?? [];
  const [read, setRead] = useState(all.length);
  const unseen = all.slice(read).filter(({ by }) => by !== ownName);
  const count = unseen.length === 0 ? all.length : read;
  useEffect(() => void lastSeen.set(keyOf({ id, workspace }), count), [id, workspace, count]);
  return { count, unseen, markSeen: () => setRead(all.length) };
}
