import type { UseQueryResult } from '@tanstack/react-query';
import { useEffect } from 'react';
import type { MethodName } from '#core/api/contract.ts';
import type { Topic } from '#core/platform/events.ts';
import { useWorkspaceId } from '../api/call.ts';
import { queryClient } from '../api/query-client.ts';
import { transport } from '../api/transport.ts';
import { isStaleAfter } from '../api/watch.ts';

const REST_FACTOR = 3;
const MAX_REST_MS = 1000;

/**
 * Keeps live a query whose answer grows with the project. A first change is fetched at once, but after each fetch it rests
 * for longer than that took, so that watching a large Run takes little from the Run itself.
 */
export function usePacing(method: MethodName, refetch: UseQueryResult['refetch'], topic: Topic): void {
  const workspace = useWorkspaceId();
  useEffect(() => {
    let [stale, busy, mounted] = [false, false, true];
    async function catchUp(): Promise<void> {
      busy = true;
      while (stale && mounted) {
        const began = performance.now();
        // A fetch that is under way is joined, and may have read before the change, so another has to follow.
        stale = queryClient.isFetching({ queryKey: [method] }) > 0;
        await refetch({ cancelRefetch: false });
        const restMs = Math.min(MAX_REST_MS, REST_FACTOR * (performance.now() - began));
        await new Promise((rested) => setTimeout(rested, restMs));
      }
      busy = false;
    }
    const unsubscribe = transport.subscribe((event) => {
      // Trust changes what can be read.
      if (event.type !== 'changed' || !isStaleAfter({ topics: [topic, 'workspaces'], workspace }, event)) return;
      stale = true;
      if (!busy) void catchUp();
    });
    return () => {
      mounted = false;
      unsubscribe();
    };
  }, [method, refetch, topic, workspace]);
}
