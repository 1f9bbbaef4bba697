import { useEffect } from 'react';
import { create } from 'zustand';
import { codeOf } from '#core/domain/basics/errors.ts';
import { call } from '../api/call.ts';
import { toast } from '../controls/toast.tsx';
import { type ItemKey, keyOf } from './words.ts';

export const useDrafts = create<Record<string, string | undefined>>(() => ({}));

/** The keys whose text is on its way to the core. What is typed meanwhile follows as soon as that has arrived. */
const saving = new Set<string>();

async function save(item: ItemKey): Promise<void> {
  const key = keyOf(item);
  if (saving.has(key)) return;
  saving.add(key);
  try {
    for (let saved; saved !== useDrafts.getState()[key];) {
      saved = useDrafts.getState()[key];
      await call('inbox.keepDraft', { request: item.id, text: saved ?? '' }, item.workspace);
    }
  } catch (error) {
    if (codeOf(error) !== 'disconnected') toast.error(error, { description: 'Your comment is not saved as a draft.' });
  } finally {
    saving.delete(key);
  }
}

/** What has been typed for a request. The core keeps it, so it outlives the window. */
export function useDraft({ id, workspace }: ItemKey): [text: string, setText: (text: string) => void] {
  const key = keyOf({ id, workspace });
  useEffect(() => {
    const restore = (stored: string): void => useDrafts.setState((drafts) => ({ [key]: drafts[key] ?? stored }));
    call('inbox.draft', { request: id }, workspace).then(restore, toast.error);
  }, [id, workspace, key]);
  function setText(text: string): void {
    useDrafts.setState({ [key]: text });
    void save({ id, workspace });
  }
  return [useDrafts((drafts) => drafts[key] ?? ''), setText];
}
