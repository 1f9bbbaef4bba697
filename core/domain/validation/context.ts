import type { Resources } from '../resources/resources.ts';
import type { Workflow } from '../workflow/spec.ts';

/** What validation knows of the workspace around a workflow. */
export interface ValidationContext {
  catalog: Resources & { mcpServers: readonly string[]; limits: { delegationDepth: number } };
  /** The slugs of all the workspace's workflows. */
  slugs: readonly string[];
  /** Another workflow, when it exists and loads. */
  sibling: (slug: string) => Workflow | undefined;
  /** The foreign imports of each script that exists, by its path in the workflow's folder. */
  scripts: ReadonlyMap<string, readonly { specifier: string; line: number; column: number }[]>;
  /** The names of the project's Artifacts, or what is wrong with its declarations. Only `verify` hooks need it. */
  artifacts?: { names: readonly string[] } | { problem: string };
}
