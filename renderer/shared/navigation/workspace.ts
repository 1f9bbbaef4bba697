import type { UseQueryResult } from '@tanstack/react-query';
import { createContext, use, useEffect } from 'react';
import type { WorkspaceInfo } from '#core/api/areas/workspaces.ts';
import type { OutputOf } from '#core/api/contract.ts';
import { may, type Permission, type Principal } from '#core/domain/access/principal.ts';
import { useWorkspaceId } from '../api/call.ts';
import { useQuery } from '../api/hooks.ts';
import { type Route, useRoute } from './route.ts';

export const WorkspaceContext = createContext<WorkspaceInfo | undefined>(undefined);

/** The workspace that this window shows. Views are mounted only while there is one, and anew when it changes. */
export function useWorkspace(): WorkspaceInfo {
  const workspace = use(WorkspaceContext);
  if (!workspace) throw new Error('useWorkspace was called outside a workspace.');
  return workspace;
}

/** Every open workspace, and the recent folders. */
export function useWorkspaces(): UseQueryResult<OutputOf<'workspaces.list'>> {
  return useQuery('workspaces.list', {}, { topics: ['workspaces', 'settings'], everyWorkspace: true });
}

/** Whom this window is for. It is known before any view is shown. */
export function usePrincipal(): Principal | undefined {
  return useWorkspaces().data?.you;
}

/** For leaving out what the core would refuse. */
export function useMay(permission: Permission): boolean {
  const you = usePrincipal();
  return you !== undefined && may(you, permission);
}

/** Whether this is a server of several machines, which has a published version and no folder of its own. */
export function useIsPublished(): boolean {
  return usePrincipal()?.isAtPublished ?? false;
}

/** Whether they may open, close and trust folders. */
export function useMayHost(): boolean {
  const isPublished = useIsPublished();
  return useMay('administer') && !isPublished;
}

function followRoute({ params }: Route): void {
  if (params.workspace) useWorkspaceId.setState(params.workspace, true);
}

// Kept for each tab, so that a reload stays where it was.
useWorkspaceId.setState(sessionStorage.getItem('workspace') ?? undefined, true);
useWorkspaceId.subscribe((id) => id && sessionStorage.setItem('workspace', id));
followRoute(useRoute.getState());
useRoute.subscribe(followRoute);

/** The workspace that the window has chosen. If that one is not open, the window moves to the core's current one. */
export function useShownWorkspace(): WorkspaceInfo | undefined {
  const id = useWorkspaceId();
  const { data, refetch } = useWorkspaces();
  const shown = data?.open.find((workspace) => workspace.id === id);
  const isMissing = data !== undefined && !shown;
  useEffect(() => {
    if (!isMissing) return;
    // The list may be older than the choice.
    void refetch().then(({ data: fresh }) => {
      const isClosed = fresh && !fresh.open.some((workspace) => workspace.id === id);
      if (isClosed && useWorkspaceId.getState() === id) useWorkspaceId.setState(fresh.current, true);
    });
  }, [id, isMissing, data?.current, refetch]);
  return shown;
}
