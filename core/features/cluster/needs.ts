import { join } from 'node:path';
import type { Route } from '#core/adapters/cluster/job-queue.ts';
import { isObject } from '#core/domain/basics/json.ts';
import { MCP_FILE, readableEntriesIn } from '#core/domain/resources/mcp-file.ts';
import { delegationsOf } from '#core/domain/validation/delegation.ts';
import type { Workflow } from '#core/domain/workflow/spec.ts';
import { VERIFICATION_TOOLS } from '#core/engine/calls/verification.ts';
import { readText } from '#core/platform/storage/files.ts';
import { latestValidWorkflow, workflowSlugs } from '#core/workspace/catalog/workflows.ts';
import type { Config } from '#core/workspace/config/config.ts';
import { has, isPublished } from '#core/workspace/config/machine.ts';
import type { Need, Workspace } from '#core/workspace/core.ts';

/** What of a workspace is on some machine, and cannot be published. */
function localThings(workspace: Workspace, config: Config): Need[] {
  const servers = Object.entries(readableEntriesIn(readText(join(workspace.root, MCP_FILE)).text));
  return [
    ...Object.keys(config.mounts).flatMap((name) => (isPublished(config, name) ? [] : (`mount:${name}` as const))),
    ...servers.flatMap(([name, entry]) => (isObject(entry) && 'url' in entry ? [] : (`server:${name}` as const))),
    ...Object.keys(config.hooks).map((kind) => `hook:${kind}` as const),
    ...Object.keys(config.watches).map((name) => `watch:${name}` as const),
    'project',
  ];
}

/** What a worker must have to run the workflows of one published version. */
export class Routes {
  readonly local: Need[];
  readonly #workspace: Workspace;
  readonly #config: Config;
  readonly #bySlug = new Map<string, Route>();

  constructor(workspace: Workspace, config: Config) {
    this.#workspace = workspace;
    this.#config = config;
    this.local = localThings(workspace, config);
  }

  get all(): Route[] {
    return workflowSlugs(this.#workspace).map((slug) => this.of(slug));
  }

  /** A job may be older than this version, and no worker can be started with a thing that is gone. */
  needsOf({ needs }: Route): Need[] {
    return needs.filter((need) => this.local.includes(need));
  }

  /** What this machine would need for it, and does not have. */
  lacking(route: Route): Need | undefined {
    return this.needsOf(route).find((need) => !has(this.#workspace, need));
  }

  of(slug: string): Route {
    const route = this.#bySlug.get(slug) ?? this.ofPinned(slug, [latestValidWorkflow(this.#workspace, slug)]);
    this.#bySlug.set(slug, route);
    return route;
  }

  /** For a session whose open turns began on these versions. What they may delegate to counts too. */
  ofPinned(slug: string, pinned: (Workflow | undefined)[]): Route {
    const workflows = new Set(pinned.filter((workflow) => workflow !== undefined));
    for (const workflow of workflows) {
      for (const { target } of delegationsOf(workflow))
        workflows.add(latestValidWorkflow(this.#workspace, target) ?? workflow);
    }
    const needs = this.local.filter((need) => workflows.values().some((each) => this.#uses(each, need)));
    return { workflow: slug, needs };
  }

  #uses(workflow: Workflow, need: Need): boolean {
    const [kind, name] = need.split(/:(.*)/s) as [string, string];
    const states = [...workflow.states.values()];
    const tools = [workflow, ...states].flatMap((holder) => holder.tools.allow.map(({ tool }) => tool));
    const hooks = states.flatMap(({ before, after }) => [...before, ...after]);
    const hasHook = (wanted: string): boolean => hooks.some((hook) => hook.kind === 'custom' && hook.name === wanted);
    switch (kind) {
      case 'mount':
        return (
          !this.#config.mounts[name]!.governed ||
          [workflow, ...states].some(({ mounts }) => mounts.allow.some((entry) => entry.name === name))
        );
      case 'server':
        return tools.some((tool) => tool.startsWith(`${name}__`));
      case 'hook':
        return hasHook(name);
      case 'project':
        return hasHook('verify') || VERIFICATION_TOOLS.some((tool) => tools.includes(tool.name));
      default:
        return false;
    }
  }
}
