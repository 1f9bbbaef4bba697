import type { Resources } from '../resources/resources.ts';
import type { Workflow } from '../workflow/spec.ts';

/** The tools that an MCP server has listed, each with the names of its arguments unless it takes any. */
export type ToolListing = Record<string, string[] | null>;

/** Why a script will not run. Lines and columns count from 1. */
export interface ScriptFault {
  severity: 'error' | 'warning';
  message: string;
  line: number;
  column: number;
}

/** What validation knows of the workspace around a workflow. */
export interface ValidationContext {
  catalog: Resources & {
    mcpServers: readonly string[];
    boundHooks?: readonly string[];
    limits: { delegationDepth: number };
  };
  /** The slugs of all the workspace's workflows. */
  slugs: readonly string[];
  /** Another workflow, when it exists and loads. */
  sibling: (slug: string) => Workflow | undefined;
  /** The faults of each script that exists, by its path in the workflow's folder. */
  scripts: ReadonlyMap<string, readonly ScriptFault[]>;
  /** `signalbox.toml` is invalid, so `catalog` lacks its mounts and limits, and nothing may be blamed on their absence. */
  lacksConfig?: boolean;
  /** By MCP server, for those that have run. */
  listings?: ReadonlyMap<string, ToolListing>;
  /** The names of the project's Artifacts, or what is wrong with its declarations. Only `verify` hooks need it. */
  artifacts?: { names: readonly string[] } | { problem: string };
}
