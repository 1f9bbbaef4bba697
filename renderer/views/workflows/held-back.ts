import { useEffect } from 'react';
import { create } from 'zustand';

/** The labels of the fields that show text which is not in the file. They may be scrolled out of sight. */
export const useHeldBack = create<readonly { label: string }[]>(() => []);

export function useNoteHeldBack(label: string, isHeldBack: boolean): void {
  useEffect(() => {
    const note = { label };
    if (isHeldBack) useHeldBack.setState((all) => [...all, note], true);
    return () => (isHeldBack ? useHeldBack.setState((all) => all.filter((other) => other !== note), true) : undefined);
  }, [label, isHeldBack]);
}
