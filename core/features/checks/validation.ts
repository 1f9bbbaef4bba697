import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { connectionOfOperation } from '#core/domain/resources/tool-names.ts';
import type { ToolListing, ValidationContext } from '#core/domain/validation/context.ts';
import { validateWorkflow } from '#core/domain/validation/validate.ts';
import { verifyHooksOf } from '#core/domain/validation/verify-hooks.ts';
import { errorInFile, hasErrors, type Diagnostic } from '#core/domain/workflow/diagnostics.ts';
import { type ParsedWorkflow, parseWorkflow } from '#core/domain/workflow/parse.ts';
import { scriptsOf, type Workflow, workflowFile } from '#core/domain/workflow/spec.ts';
import { type Reading, readText } from '#core/platform/storage/files.ts';
import type { ProjectCheck } from '#core/verify/project/project.ts';
import { type Catalog, inspectCatalog } from '#core/workspace/catalog/catalog.ts';
import { listingsOf } from '#core/workspace/catalog/listings.ts';
import { findWorkflow, proseOf, unknownWorkflow, workflowSlugs } from '#core/workspace/catalog/workflows.ts';
import { CONFIG_FILE } from '#core/workspace/config/config.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { checkCases, checkRecordings } from '../cases/check.ts';
import { type Overlay, projectOf } from './project.ts';
import { configWarnings, mcpFileWarnings } from './settings-files.ts';

export interface Validation {
  workflow: string;
  valid: boolean;
  diagnostics: Diagnostic[];
}

/** Checks a workflow, or unsaved `text` for it, with its scripts, cases and workspace and, if saved, its recordings and Artifact. */
export async function validateInWorkspace(workspace: Workspace, slug: string, text?: string): Promise<Validation> {
  const parsed = text === undefined ? findWorkflow(workspace, slug) : parseWorkflow(text, slug);
  if (!parsed) throw unknownWorkflow(workspace, slug);
  const catalog = await inspectCatalog(workspace);
  const diagnostics = [
    ...(await ownDiagnostics(workspace, slug, parsed, catalog, workflowSlugs(workspace))),
    ...checkCases(workspace, slug, parsed.draft, catalog),
    // Recordings can be too long to read at each pause in typing.
    ...(text === undefined ? checkRecordings(workspace, slug, parsed.draft) : []),
    ...(text === undefined ? await checkDeclaration(workspace, slug) : []),
    ...catalog.diagnostics,
    ...(await configWarnings(workspace, catalog, parsed.draft)),
    ...(await mcpFileWarnings(workspace)),
  ];
  return { workflow: slug, valid: !hasErrors(diagnostics), diagnostics };
}

/** The problems in a workflow's own folder. */
export async function ownDiagnostics(
  workspace: Workspace,
  slug: string,
  parsed: ParsedWorkflow,
  catalog: Catalog,
  slugs: string[],
  overlay: Overlay = {},
): Promise<Diagnostic[]> {
  const paths = new Set(parsed.draft && scriptsOf(parsed.draft).map(({ path }) => path));
  const scripts = [...paths].map((path): Reading & { path: string } => {
    const text = overlay[workflowFile(slug, path)];
    return { path, ...(text === undefined ? readText(join(workspace.root, workflowFile(slug, path))) : { text }) };
  });
  const context: ValidationContext = {
    // Editing needs no trust, so a mount that awaits it is no mistake.
    catalog: { ...catalog, mounts: [...catalog.mounts, ...catalog.withheldMounts] },
    lacksConfig: catalog.diagnostics.some(({ file }) => file === CONFIG_FILE),
    slugs,
    sibling: (other) => (slugs.includes(other) ? findWorkflow(workspace, other)?.workflow : undefined),
    scripts: await faultsOf(scripts),
    listings: new Map([...listingsOf(workspace), ...(await operationListings(workspace, catalog, parsed.draft))]),
    artifacts: parsed.draft && verifyHooksOf(parsed.draft).length > 0 ? await readArtifacts(workspace) : undefined,
  };
  return [
    ...validateWorkflow(parsed, context),
    ...scripts.flatMap(({ path, problem }) => (problem ? errorInFile(workflowFile(slug, path), problem) : [])),
    ...proseOf(workspace, slug).diagnostics,
    ...(catalog.guarantees.length > 0 ? await proofDiagnostics(workspace, slug, parsed, overlay) : []),
  ];
}

async function proofDiagnostics(
  workspace: Workspace,
  slug: string,
  parsed: ParsedWorkflow,
  overlay: Overlay,
): Promise<Diagnostic[]> {
  const { guaranteeDiagnostics } = await import('./proofs.ts');
  return guaranteeDiagnostics(await projectOf(workspace, { overlay, parsed: { [slug]: parsed } }), slug);
}

/** The operations of each connection that the workflow names one of. A description that cannot be read lists none. */
async function operationListings(
  workspace: Workspace,
  catalog: Catalog,
  workflow?: Workflow,
): Promise<[string, ToolListing][]> {
  const entries = workflow
    ? [workflow, ...workflow.states.values()].flatMap(({ tools }) => [...tools.allow, ...tools.forbid])
    : [];
  const named = Map.groupBy(entries, ({ tool }) => connectionOfOperation(catalog, tool)?.name);
  const listings: [string, ToolListing][] = [];
  for (const [name, own] of named) {
    if (name === undefined) continue;
    const { listingOf } = await import('../connections/connections.ts');
    const listing = await listingOf(
      workspace,
      name,
      own.map(({ tool }) => tool),
    ).catch(() => undefined);
    if (listing) listings.push([name, listing]);
  }
  return listings;
}

async function faultsOf(scripts: (Reading & { path: string })[]): Promise<ValidationContext['scripts']> {
  const present = scripts.filter(({ text, problem }) => (text ?? problem) !== undefined);
  if (present.length === 0) return new Map();
  const { scriptFaults } = await import('./scripts.ts');
  return new Map(
    await Promise.all(present.map(async ({ path, text = '' }) => [path, await scriptFaults(text)] as const)),
  );
}

async function readProject({ root }: Workspace): Promise<ProjectCheck> {
  const { checkProject } = await import('#core/verify/project/project.ts');
  return checkProject(root);
}

async function readArtifacts(workspace: Workspace): Promise<ValidationContext['artifacts']> {
  const checked = await readProject(workspace);
  if (checked.ok) return { names: [...checked.project.artifacts.keys()] };
  const { formatTomlDiagnostic } = await import('#core/domain/basics/toml.ts');
  return { problem: checked.diagnostics.slice(0, 1).map(formatTomlDiagnostic).join() };
}

async function checkDeclaration(workspace: Workspace, slug: string): Promise<Diagnostic[]> {
  if (!existsSync(join(workspace.root, workflowFile(slug, 'index.artf')))) return [];
  const checked = await readProject(workspace);
  const { uncoveredFoundations } = await import('../workflow-artifacts/declare.ts');
  return checked.ok ? uncoveredFoundations(workspace, checked.project, slug) : [];
}
