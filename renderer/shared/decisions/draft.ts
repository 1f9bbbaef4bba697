import { useEffect } from 'react';
import { create } from 'zustand';
import { codeOf } from '#core/domain/basics/errors.ts';
import { call } from '../api/call.ts';
import { useConnection } from '../api/transport.ts';
import { toast } from '../controls/toast.tsx';
import { type ItemKey, keyOf } from './words.ts';

export const useDrafts = create<Record<string, string | undefined>>(() => ({}));

/** The items whose latest text the core does not have yet. */
const unsaved = new Map<string, ItemKey>();
/** The keys whose text is on its way to the core. What is typed meanwhile follows as soon as that has arrived. */
const saving = new Set<string>();

useConnection.subscribe((state) => state === 'open' && unsaved.forEach((item) => void save(item)));
addEventListener('beforeunload', (event) => {
  if (unsaved.size > 0 && useConnection.getState() === 'lost') event.preventDefault();
});

async function save(item: ItemKey): Promise<void> {
  const key = keyOf(item);
  if (saving.has(key)) return;
  saving.add(key);
  try {
    for (let saved; saved !== useDrafts.getState()[key];) {
      saved = useDrafts.getState()[key];
      await call('inbox.keepDraft', { request: item.id, text: saved ?? '' }, item.workspace);
    }
    unsaved.delete(key);
  } catch (error) {
    if (codeOf(error) !== 'disconnected') toast.error(error, { description: 'Your text is not saved as a draft.' });
  } finally {
    saving.delete(key);
  }
}

export function setDraft({ id, workspace }: ItemKey, text: string): void {
  const item = { id, workspace };
  useDrafts.setState({ [keyOf(item)]: text });
  unsaved.set(keyOf(item), item);
  void save(item);
}

/** What was last typed for an item, in any window. */
export async function loadDraft(item: ItemKey): Promise<string> {
  const key = keyOf(item);
  const wasUnsaved = unsaved.has(key);
  const stored = await call('inbox.draft', { request: item.id }, item.workspace);
  const own = useDrafts.getState()[key] ?? '';
  if (wasUnsaved || unsaved.has(key) || stored === own) return own;
  useDrafts.setState({ [key]: stored });
  return stored;
}

/** What has been typed for a request. The core keeps it, so it outlives the window. */
export function useDraft({ id, workspace }: ItemKey): [text: string, setText: (text: string) => void] {
  useEffect(() => {
    loadDraft({ id, workspace }).catch((error: unknown) => codeOf(error) === 'disconnected' || toast.error(error));
  }, [id, workspace]);
  return [useDrafts((drafts) => drafts[keyOf({ id, workspace })] ?? ''), (text) => setDraft({ id, workspace }, text)];
}
