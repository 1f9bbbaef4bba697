import { join } from 'node:path';
import { getOrMake } from '#core/domain/basics/maps.ts';
import type { Guarantee } from '#core/domain/guarantees/table.ts';
import type { World } from '#core/domain/proof/model.ts';
import { MCP_FILE, readableEntriesIn } from '#core/domain/resources/mcp-file.ts';
import { type ParsedWorkflow, parseWorkflow } from '#core/domain/workflow/parse.ts';
import { workflowFile } from '#core/domain/workflow/spec.ts';
import { readText } from '#core/platform/storage/files.ts';
import { inspectCatalog } from '#core/workspace/catalog/catalog.ts';
import { findWorkflow, workflowSlugs } from '#core/workspace/catalog/workflows.ts';
import { CONFIG_FILE, readConfig, readConfigText } from '#core/workspace/config/config.ts';
import type { Workspace } from '#core/workspace/core.ts';

/** Texts that stand in for files on disk, by workspace-relative path. */
export type Overlay = Readonly<Record<string, string>>;

/** The workflows and guarantees of a workspace, as a proof needs them. */
export interface Project extends World {
  guarantees: readonly Guarantee[];
  slugs: readonly string[];
  parsed: (slug: string) => ParsedWorkflow | undefined;
  read: (file: string) => string | undefined;
}

interface ProjectOptions {
  overlay?: Overlay;
  /** The overlay is all there is. */
  isWhole?: boolean;
  /** By slug, in place of any text. */
  parsed?: Record<string, ParsedWorkflow>;
}

/** Mounts that await trust count, as they soon will. */
export async function projectOf(workspace: Workspace, options: ProjectOptions = {}): Promise<Project> {
  const { overlay = {}, isWhole } = options;
  const texts = new Map<string, string | undefined>(Object.entries(overlay));
  const read = (file: string): string | undefined =>
    getOrMake(texts, file, () => (isWhole ? undefined : readText(join(workspace.root, file)).text));
  const parses = new Map<string, ParsedWorkflow | undefined>(Object.entries(options.parsed ?? {}));
  const parsed = (slug: string): ParsedWorkflow | undefined =>
    getOrMake(parses, slug, () => {
      const text = overlay[workflowFile(slug)];
      return text !== undefined ? parseWorkflow(text, slug) : isWhole ? undefined : findWorkflow(workspace, slug);
    });
  const reading = await (isWhole || CONFIG_FILE in overlay ? readConfigText(read(CONFIG_FILE)) : readConfig(workspace));
  const catalog = await inspectCatalog(workspace, reading);
  const added = Object.keys(overlay).flatMap((file) => /^workflows\/([^/]+)\/workflow\.yaml$/.exec(file)?.[1] ?? []);
  return {
    catalog: {
      ...catalog,
      mounts: [...catalog.mounts, ...catalog.withheldMounts],
      withheldMounts: [],
      ...(isWhole && { mcpServers: Object.keys(readableEntriesIn(read(MCP_FILE))) }),
    },
    decisions: reading.config.decisions,
    guarantees: catalog.guarantees,
    slugs: [...new Set([...(isWhole ? [] : workflowSlugs(workspace)), ...added, ...parses.keys()])],
    parsed,
    read,
    workflow: (slug) => parsed(slug)?.workflow,
    script: (slug, path) => read(workflowFile(slug, path)),
  };
}
