import type { Viewport } from '@xyflow/react';
import { create } from 'zustand';
import { persist } from 'zustand/middleware';
import { setTextPaneOpen, useTextPane } from '#renderer/shared/documents/text-pane.ts';

export type Mode = 'canvas' | 'split' | 'yaml';
export type SidePane = 'list' | 'inspector';
export type BottomTab = 'run' | 'tests' | 'safety' | 'insight' | 'problems';

interface Preferences {
  textOnly: boolean;
  /** The side panes that the user has shown or hidden, by mode: what fits beside a canvas may not fit beside two. */
  sides: Partial<Record<`${Mode} ${SidePane}`, boolean>>;
  /** By `workspace/workflow`. Pan and zoom are never written to the file. */
  viewports: Record<string, Viewport | undefined>;
  /** By workspace. */
  lastOpened: Record<string, string | undefined>;
}

export const usePreferences = create<Preferences>()(
  persist((): Preferences => ({ textOnly: false, sides: {}, viewports: {}, lastOpened: {} }), {
    name: 'workflows-view',
    version: 1,
  }),
);

const modeOf = (textOpen: boolean, textOnly: boolean): Mode => (!textOpen ? 'canvas' : textOnly ? 'yaml' : 'split');

export function useMode(): Mode {
  return modeOf(
    useTextPane(({ open }) => open),
    usePreferences(({ textOnly }) => textOnly),
  );
}

export function setMode(mode: Mode): void {
  usePreferences.setState({ textOnly: mode === 'yaml' });
  setTextPaneOpen(mode !== 'canvas');
}

/** The window width from which a side pane shows until the user says otherwise. */
const FITS_FROM: Readonly<Record<`${Mode} ${SidePane}`, number>> = {
  'canvas list': 1100,
  'canvas inspector': 0,
  'split list': 1800,
  'split inspector': 1500,
  'yaml list': 0,
  'yaml inspector': 1500,
};

export function useSidePane(pane: SidePane): boolean {
  const key = `${useMode()} ${pane}` as const;
  return usePreferences(({ sides }) => sides[key] ?? innerWidth >= FITS_FROM[key]);
}

export function showSidePane(pane: SidePane, shown: boolean): void {
  const mode = modeOf(useTextPane.getState().open, usePreferences.getState().textOnly);
  usePreferences.setState(({ sides }) => ({ sides: { ...sides, [`${mode} ${pane}`]: shown } }));
}

export const useBottomPane = create<{ open: boolean; tab: BottomTab }>(() => ({ open: false, tab: 'run' }));

/** Opens the pane under the canvas, on the run panel unless another tab is named. */
export function openBottomPane(tab: BottomTab = 'run'): void {
  useBottomPane.setState({ open: true, tab });
}
