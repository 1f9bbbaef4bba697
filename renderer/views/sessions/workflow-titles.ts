import { useQuery } from '#renderer/shared/api/hooks.ts';

/** Each workflow's title, by slug. A session may outlive its workflow, and then only the slug is left. */
export function useWorkflowTitles(): ReadonlyMap<string, string> {
  const workflows = useQuery('workflows.list', {}, { topics: ['files'] }).data ?? [];
  return new Map(workflows.map(({ slug, title }) => [slug, title ?? slug]));
}
