import { create } from 'zustand';
import { useWorkspaceId } from '../api/call.ts';

/** The session in each workflow's run panel, by slug. `null` means that the user has put it away. */
export const useShownSessions = create<ReadonlyMap<string, string | null>>(() => new Map());

useWorkspaceId.subscribe(() => useShownSessions.setState(new Map(), true));

export function showSession(workflow: string, session: string | null): void {
  useShownSessions.setState((shown) => new Map(shown).set(workflow, session), true);
}

/** Takes a deleted session out of any run panel. */
export function forgetSession(session: string): void {
  useShownSessions.setState((shown) => new Map([...shown].filter(([, id]) => id !== session)), true);
}
