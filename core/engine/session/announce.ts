import type { Park } from '#core/domain/session/parks.ts';
import { titleOf } from '#core/domain/session/parks.ts';
import type { Workspace } from '#core/workspace/core.ts';

const HEADLINES: Partial<Record<Park['kind'], string>> = {
  decision: 'Waiting for a decision',
  reapproval: 'A decision is needed again',
  'repeat-effect': 'An action may be a repeat',
  'unknown-outcome': 'Did this action happen?',
  'sign-in': 'A sign-in is needed',
  'server-question': 'A server has a question',
  input: 'Waiting for input',
};

/** Nothing for a park that will end by itself, or that is announced by another part. */
export function headlineOf(park: Park): string | undefined {
  return park.kind === 'input' && park.resumeAt ? undefined : HEADLINES[park.kind];
}

/** Asks for a person's attention. */
export function announce(workspace: Workspace, park: Park, sessionTitle?: string): void {
  const title = headlineOf(park);
  if (!title) return;
  const body = `${sessionTitle ?? park.workflow}: ${titleOf(park)}`;
  const route = `#/inbox/${park.id}?workspace=${workspace.id}`;
  workspace.core.events.emit({ type: 'attention', workspace: workspace.id, title, body, route });
}
