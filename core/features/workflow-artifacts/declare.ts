import { existsSync, globSync, realpathSync, rmSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { formatTomlDiagnostic } from '#core/domain/basics/toml.ts';
import { errorInFile, listOf, type Diagnostic } from '#core/domain/workflow/diagnostics.ts';
import { SLUG } from '#core/domain/workflow/spec.ts';
import type { Project } from '#core/verify/declarations/model.ts';
import { checkProject } from '#core/verify/project/project.ts';
import { evalScope } from '#core/verify/project/scope.ts';
import { findWorkflow, loadWorkflow } from '#core/workspace/catalog/workflows.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { readDocument, saveOrThrow } from '#core/workspace/documents/files.ts';
import { draftDeclarations, WORKFLOW_TAG } from './drafts.ts';
import { declarationOf, folderOf, type Foundation, foundationsOf, type Place } from './foundations.ts';

export interface Declared {
  artifact: string;
  /** The new declarations. There are none if the workflow was an Artifact already. */
  written: string[];
  /** What it rests on through a link that leaves the workspace, where no Artifact can follow. */
  uncovered: string[];
}

/** Declares a workflow as an Artifact, with all that it rests on. It changes no file, and writes all or nothing. */
export async function declareWorkflow(workspace: Workspace, slug: string): Promise<Declared> {
  const refusal = (cause: string): Error => new SignalboxError('cannot-declare', `Cannot declare "${slug}". ${cause}`);
  async function namesWith(drafts?: Map<string, string>): Promise<Map<string, string>> {
    const checked = await checkProject(workspace.root, drafts);
    if (checked.ok) return new Map(checked.project.artifacts.values().map((each) => [each.declaration, each.name]));
    throw refusal(`Put this right first:\n${checked.diagnostics.slice(0, 5).map(formatTomlDiagnostic).join('\n')}`);
  }

  loadWorkflow(workspace, slug);
  if (!SLUG.test(slug)) throw refusal('Rename it first, to lowercase letters and digits joined by single hyphens.');
  const place = placeOf(workspace);
  const locate = (foundation: Foundation): Foundation | undefined => realPlaceOf(workspace, foundation);
  const drafts = draftDeclarations(place, [slug], { names: await namesWith(), locate });
  const names = await namesWith(drafts);
  const unseen = [...drafts.keys()].find((file) => !names.has(file));
  if (unseen) throw refusal(`${unseen} would not be read: it is behind a link, or .artfignore excludes it.`);

  const taken = drafts.keys().find((file) => readDocument(workspace, file).version !== null);
  if (taken) throw refusal(`${taken} exists, but is not part of the project. See whether .artfignore excludes it.`);
  saveOrThrow(
    workspace,
    [...drafts].map(([path, text]) => ({ path, text, replaces: null })),
  );
  return {
    artifact: names.get(declarationOf(folderOf(slug))) ?? slug,
    written: [...drafts.keys()],
    uncovered: foundationsOf(place, slug).flatMap((foundation) => (locate(foundation) ? [] : foundation.path)),
  };
}

/**
 * An error for each thing that a declared workflow has come to rest on since, such as a skill granted later. That
 * makes its `validate` eval RED, where its results would otherwise outlive a change to that thing.
 */
export function uncoveredFoundations(workspace: Workspace, project: Project, slug: string): Diagnostic[] {
  const file = declarationOf(folderOf(slug));
  const artifact = project.artifacts.values().find(({ declaration }) => declaration === file);
  if (!artifact?.tags.includes(WORKFLOW_TAG)) return [];
  const scopes = artifact.evals.map((evaluation) => ({
    id: evaluation.id,
    covered: new Set([...evalScope(project, evaluation).values()].map(({ declaration }) => declaration)),
  }));
  return foundationsOf(placeOf(workspace), slug).flatMap((foundation) => {
    const real = realPlaceOf(workspace, foundation);
    const blind = real ? scopes.filter(({ covered }) => !covered.has(declarationOf(real))).map(({ id }) => id) : [];
    if (blind.length === 0) return [];
    const message = `The workflow rests on ${foundation.path}, but a change there would not make ${listOf(blind, 'or')} lapse. Name its Artifact in their instructions, or delete this file and declare the workflow again.`;
    return errorInFile(file, message);
  });
}

/** A copy's declarations would repeat the original's names, which makes the whole project invalid. */
export function dropCopiedDeclarations({ root }: Workspace, slug: string): void {
  const cwd = join(root, folderOf(slug).path);
  for (const file of globSync('**/*.artf', { cwd })) rmSync(join(cwd, file));
}

function placeOf(workspace: Workspace): Place {
  return {
    has: (path) => existsSync(join(workspace.root, path)),
    find: (slug) => findWorkflow(workspace, slug)?.draft,
  };
}

/** An Artifact cannot be a link, so what the link leads to is declared in its place. */
function realPlaceOf({ root }: Workspace, foundation: Foundation): Foundation | undefined {
  const real = realpathSync.native(join(root, foundation.path));
  if (!real.startsWith(join(root, sep))) return undefined;
  const path = relative(root, real).replaceAll(sep, '/');
  return path === foundation.path ? foundation : { ...foundation, path, workflow: undefined };
}
