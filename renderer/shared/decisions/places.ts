import type { Heading } from '#core/features/inbox/queue.ts';
import { useWorkspaces } from '../navigation/workspace.ts';

/** Gives the name of an item's workspace, when more than one is open. */
export function usePlaces(): (heading: Heading) => string | undefined {
  const { open = [] } = useWorkspaces().data ?? {};
  return ({ workspace }) => (open.length > 1 ? open.find(({ id }) => id === workspace)?.name : undefined);
}
