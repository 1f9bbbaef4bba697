import { create } from 'zustand';
import { useWorkspaceId } from '../api/call.ts';

/** What the debugger paints over a workflow's canvas. Edges are keyed `from>to`. */
export interface Overlay {
  /** `label` names the status more exactly, as in "Stopped short". */
  active?: { state: string; status: 'running' | 'waiting' | 'paused' | 'completed' | 'failed'; label?: string };
  visits: Readonly<Record<string, number>>;
  edgesTaken: Readonly<Record<string, number>>;
  /** The counts are of many sessions, so that even one says something. */
  isTally?: boolean;
  /** What no case covers, while the Tests tab shows coverage. */
  uncovered?: { states: ReadonlySet<string>; edges: ReadonlySet<string> };
}

/** By workflow slug. Each node selects its own part, so a live session redraws only what moved. */
export const useOverlays = create<Record<string, Overlay | undefined>>(() => ({}));

/** The states that have a breakpoint, by workflow slug. */
export const useStateBreakpoints = create<Record<string, readonly string[] | undefined>>(() => ({}));

export function toggleStateBreakpoint(workflow: string, state: string): void {
  const states = useStateBreakpoints.getState()[workflow] ?? [];
  const toggled = states.includes(state) ? states.filter((other) => other !== state) : [...states, state];
  useStateBreakpoints.setState({ [workflow]: toggled });
}

useWorkspaceId.subscribe(() => {
  useOverlays.setState({}, true);
  useStateBreakpoints.setState({}, true);
});
