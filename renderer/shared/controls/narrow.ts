import { create } from 'zustand';

/** Style sheets use the same width. */
const query = matchMedia('(width < 700px)');

/** Whether the window is a phone's, with room for one pane at a time. */
export const useIsNarrow = create<boolean>(() => query.matches);
query.addEventListener('change', ({ matches }) => useIsNarrow.setState(matches, true));
