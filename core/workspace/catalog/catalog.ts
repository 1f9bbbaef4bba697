import { join } from 'node:path';
import type { Guarantee } from '#core/domain/guarantees/table.ts';
import { MCP_FILE, readableEntriesIn } from '#core/domain/resources/mcp-file.ts';
import { SKILLS_MOUNT } from '#core/domain/resources/paths.ts';
import type { Mount, Resources } from '#core/domain/resources/resources.ts';
import type { Diagnostic } from '#core/domain/workflow/diagnostics.ts';
import { service } from '#core/platform/scope.ts';
import { watchedFile } from '#core/platform/watched-file.ts';
import { configOf, type ConfigReading, readConfig } from '../config/config.ts';
import { resolveMounts } from '../config/mounts.ts';
import type { Workspace } from '../core.ts';
import { readSkills } from './skills.ts';

/** What a workspace offers its workflows. Plain JSON. */
export interface Catalog extends Resources {
  withheldMounts: Mount[];
  /** The names in `.mcp.json`. */
  mcpServers: string[];
  /** The custom hook kinds that `signalbox.toml` binds. */
  boundHooks: string[];
  limits: {
    delegationDepth: number;
    parallelChildren: number;
    sessionUsd?: number;
    /** By workflow slug; it takes the place of `sessionUsd`. */
    workflowUsd: Record<string, number>;
  };
  guarantees: Guarantee[];
  /** The problems of `signalbox.toml` and of the skills. */
  diagnostics: Diagnostic[];
}

const cacheOf = service((workspace: Workspace) => ({
  servers: watchedFile(
    join(workspace.root, MCP_FILE),
    (text) => Object.keys(readableEntriesIn(text)),
    () => [],
  ),
  last: undefined as { text: string; catalog: Catalog } | undefined,
}));

/** The catalog to run with: the same object while nothing has changed. A bad `signalbox.toml` throws `invalid-config`. */
export async function catalogOf(workspace: Workspace): Promise<Catalog> {
  return build(workspace, { config: await configOf(workspace), diagnostics: [] });
}

/** The catalog to edit and validate with: a bad `signalbox.toml` adds its diagnostics and nothing else. */
export async function inspectCatalog(workspace: Workspace, reading?: ConfigReading): Promise<Catalog> {
  return build(workspace, reading ?? (await readConfig(workspace)));
}

function build(workspace: Workspace, { config, diagnostics }: ConfigReading): Catalog {
  const cache = cacheOf(workspace);
  const { mounts, withheld } = resolveMounts(workspace, config);
  const folder = mounts.find(({ name }) => name === SKILLS_MOUNT)?.source;
  const bundles = folder === undefined ? { skills: [], diagnostics: [] } : readSkills(workspace, folder);
  const caps = Object.entries(config.workflows).flatMap(([slug, { session_usd: usd }]) =>
    usd ? [[slug, usd] as const] : [],
  );
  const catalog: Catalog = {
    skills: bundles.skills,
    mounts,
    withheldMounts: withheld,
    toolPaths: Object.fromEntries(Object.entries(config.tools).map(([tool, { paths = {} }]) => [tool, paths])),
    toolConnections: Object.fromEntries(
      Object.entries(config.tools).flatMap(([tool, { connection }]) => (connection ? [[tool, connection]] : [])),
    ),
    connections: Object.entries(config.connections).map(([name, { url, openapi, idempotency_header: header }]) => ({
      name,
      url,
      hasOperations: openapi !== undefined,
      isKeyed: header !== undefined,
    })),
    mcpServers: cache.servers(),
    boundHooks: Object.keys(config.hooks),
    limits: {
      delegationDepth: config.limits.delegation_depth,
      parallelChildren: config.limits.parallel_children,
      sessionUsd: config.limits.session_usd,
      workflowUsd: Object.fromEntries(caps),
    },
    guarantees: config.guarantees,
    diagnostics: [...diagnostics, ...bundles.diagnostics],
  };
  const text = JSON.stringify(catalog);
  if (cache.last?.text !== text) cache.last = { text, catalog };
  return cache.last.catalog;
}
