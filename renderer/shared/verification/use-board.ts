import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import type { Board } from '#core/verify/status/board.ts';
import { call, useWorkspaceId } from '../api/call.ts';
import { usePacing } from './paced-query.ts';

/** The live board. Only the rows that changed travel, and the others keep their identity, as does the graph. */
export function useBoard(): UseQueryResult<Board> {
  const workspace = useWorkspaceId();
  const query = useQuery({
    queryKey: ['reviews.board', workspace],
    structuralSharing: false,
    async queryFn({ client, queryKey }): Promise<Board> {
      const known = client.getQueryData<Board>(queryKey);
      const { graph, ...update } = await call('reviews.board', { since: known?.version }, workspace);
      if (graph) return { ...update, graph };
      if (!known) throw new Error('The board came without its graph.');
      const changed = new Map(update.artifacts.map((row) => [row.id, row]));
      const artifacts = changed.size > 0 ? known.artifacts.map((row) => changed.get(row.id) ?? row) : known.artifacts;
      return { ...update, graph: known.graph, artifacts };
    },
  });
  usePacing('reviews.board', query.refetch, 'artifacts');
  return query;
}
