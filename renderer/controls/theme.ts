import { useSyncExternalStore } from 'react';
import { create } from 'zustand';
import { persist } from 'zustand/middleware';

export type Theme = 'system' | 'light' | 'dark';

export const useThemeChoice = create<{ theme: Theme }>()(
  persist(() => ({ theme: 'system' as Theme }), { name: 'theme' }),
);

const systemIsDark = matchMedia('(prefers-color-scheme: dark)');

function onSystemChange(listener: () => void): () => void {
  systemIsDark.addEventListener('change', listener);
  return () => systemIsDark.removeEventListener('change', listener);
}

/** The scheme in force, for what the tokens cannot colour, such as Monaco. */
export function useColorScheme(): 'light' | 'dark' {
  const { theme } = useThemeChoice();
  const system = useSyncExternalStore(onSystemChange, () => (systemIsDark.matches ? 'dark' : 'light'));
  return theme === 'system' ? system : theme;
}
