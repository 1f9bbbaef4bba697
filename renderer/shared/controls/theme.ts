import { create } from 'zustand';
import { persist } from 'zustand/middleware';

export type Theme = 'system' | 'light' | 'dark';

export const useThemeChoice = create<{ theme: Theme }>()(
  persist(() => ({ theme: 'system' as Theme }), { name: 'theme' }),
);

// The query is read only here. Chromium drops the `change` event if `matches` is read between a switch and the next
// frame, which would leave every view but the reader in the old scheme.
const darkQuery = matchMedia('(prefers-color-scheme: dark)');
const useSystemIsDark = create(() => darkQuery.matches);
darkQuery.addEventListener('change', ({ matches }) => useSystemIsDark.setState(matches));

/** The scheme in force, for what the tokens cannot colour, such as Monaco. */
export function useColorScheme(): 'light' | 'dark' {
  const { theme } = useThemeChoice();
  const system = useSystemIsDark() ? 'dark' : 'light';
  return theme === 'system' ? system : theme;
}
