import { type Query, QueryClient } from '@tanstack/react-query';
import { transport, useConnection } from './transport.ts';
import { isStaleAfter, type Watch } from './watch.ts';

export const queryClient: QueryClient = new QueryClient({
  // The core is on this machine: being offline means nothing, and a failure is an answer.
  defaultOptions: {
    queries: { networkMode: 'always', retry: false, refetchOnWindowFocus: false, gcTime: 60_000 },
    mutations: { networkMode: 'always' },
  },
});

const BURST_MS = 16;
const stale = new Set<Query>();
let timer: number | undefined;

/** A query in flight is left to finish and then asked again, so a stream of changes neither starves nor floods it. */
function refetchStale(): void {
  const idle = new Set([...stale].filter((query) => query.state.fetchStatus !== 'fetching'));
  for (const query of idle) stale.delete(query);
  if (idle.size > 0) void queryClient.invalidateQueries({ predicate: (query) => idle.has(query) });
  timer = stale.size > 0 ? window.setTimeout(refetchStale, BURST_MS) : undefined;
}

transport.subscribe((event) => {
  if (event.type !== 'changed') return;
  for (const query of queryClient.getQueryCache().getAll()) {
    const watch = query.meta?.watch as Watch | undefined;
    if (watch && isStaleAfter(watch, event)) stale.add(query);
  }
  if (stale.size > 0) timer ??= window.setTimeout(refetchStale, BURST_MS);
});

useConnection.subscribe((state, before) => {
  if (state === 'open' && before === 'lost') void queryClient.invalidateQueries();
});
