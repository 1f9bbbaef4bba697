import { join } from 'node:path';
import type { Route } from '#core/adapters/cluster/job-queue.ts';
import { isObject } from '#core/domain/basics/json.ts';
import { getOrMake } from '#core/domain/basics/maps.ts';
import { asksFor } from '#core/domain/guarantees/hook-tools.ts';
import { MCP_FILE, readableEntriesIn } from '#core/domain/resources/mcp-file.ts';
import { mountOf, normalisePath } from '#core/domain/resources/paths.ts';
import { delegationsOf } from '#core/domain/validation/delegation.ts';
import { type Workflow, workflowFile } from '#core/domain/workflow/spec.ts';
import { VERIFICATION_TOOLS } from '#core/engine/calls/verification.ts';
import type { Sources } from '#core/engine/session/sources.ts';
import { readText } from '#core/platform/storage/files.ts';
import { latestValidWorkflow, workflowSlugs } from '#core/workspace/catalog/workflows.ts';
import type { Config } from '#core/workspace/config/config.ts';
import { has, isPublished } from '#core/workspace/config/machine.ts';
import type { Need, Workspace } from '#core/workspace/core.ts';

type TextOf = (file: string) => string | undefined;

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

function calleesOf(workflow: Workflow): string[] {
  return delegationsOf(workflow).map(({ target }) => target);
}

/** What a worker must have to run the workflows of one published version. */
export class Routes {
  readonly local: Need[];
  readonly #workspace: Workspace;
  readonly #config: Config;
  readonly #bySlug = new Map<string, Route>();
  readonly #ownNeeds = new Map<Workflow, Need[]>();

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
    return getOrMake(this.#bySlug, slug, () => ({ workflow: slug, needs: this.#withThoseOf([slug], []) }));
  }

  /** For an open turn that began on these sources. Its workflow's latest version binds it too. */
  ofPinned({ workflow, files }: Sources): Need[] {
    const own = this.#needsIn(workflow, (file) => files[file]);
    return this.#withThoseOf([workflow.slug, ...calleesOf(workflow)], own);
  }

  /** The mounts that hold these paths of an agent's. */
  ofPaths(paths: readonly string[]): Need[] {
    const mounts = Object.keys(this.#config.mounts).map((name) => ({ name, kind: 'folder' as const }));
    return paths.flatMap((path) => {
      const mount = mountOf(mounts, normalisePath(path) ?? '');
      return mount ? (`mount:${mount.name}` as const) : [];
    });
  }

  /** Adds what the published workflows need, with all that they may delegate to. */
  #withThoseOf(slugs: string[], needs: Need[]): Need[] {
    const reached = new Set(slugs);
    const published: TextOf = (file) => readText(join(this.#workspace.root, file)).text;
    for (const slug of reached) {
      const workflow = latestValidWorkflow(this.#workspace, slug);
      if (!workflow) continue;
      for (const callee of calleesOf(workflow)) reached.add(callee);
      needs.push(...getOrMake(this.#ownNeeds, workflow, () => this.#needsIn(workflow, published)));
    }
    return this.local.filter((need) => needs.includes(need));
  }

  #needsIn(workflow: Workflow, textOf: TextOf): Need[] {
    return this.local.filter((need) => this.#uses(workflow, textOf, need));
  }

  #uses(workflow: Workflow, textOf: TextOf, need: Need): boolean {
    const [kind, name] = need.split(/:(.*)/s) as [string, string];
    const states = [...workflow.states.values()];
    const tools = [workflow, ...states].flatMap((holder) => holder.tools.allow.map(({ tool }) => tool));
    const hooks = states.flatMap(({ before, after }) => [...before, ...after]);
    const hasHook = (wanted: string): boolean => hooks.some((hook) => hook.kind === 'custom' && hook.name === wanted);
    // A hook needs no grant.
    const hookAsksFor = (start: string): boolean =>
      hooks.some(
        (hook) => hook.kind === 'script' && asksFor(textOf(workflowFile(workflow.slug, hook.script)) ?? '', start),
      );
    switch (kind) {
      case 'mount':
        return (
          !this.#config.mounts[name]!.governed ||
          [workflow, ...states].some(({ mounts }) => mounts.allow.some((entry) => entry.name === name)) ||
          this.ofPaths(states.flatMap((state) => (state.kind === 'human' ? state.evidence : []))).includes(need)
        );
      case 'server':
        return tools.some((tool) => tool.startsWith(`${name}__`)) || hookAsksFor(name);
      case 'hook':
        return hasHook(name);
      case 'project':
        return (
          hasHook('verify') || VERIFICATION_TOOLS.some((tool) => tools.includes(tool.name) || hookAsksFor(tool.name))
        );
      default:
        return false;
    }
  }
}
