import { create } from 'zustand';
import type { Overlay } from '#renderer/shared/diagram/overlay.ts';

/** What the Insight tab lays over the canvas while it is open, in place of a session's path. */
export interface Layer extends Overlay {
  workflow: string;
  /** The figure on each state's card. */
  figures: ReadonlyMap<string, string>;
  open: (state: string) => void;
}

export const useLayer = create<Layer | undefined>(() => undefined);
