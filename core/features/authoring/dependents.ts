import { join } from 'node:path';
import { journalOf } from '#core/adapters/journal/open.ts';
import { type Mention, mentionsOf } from '#core/domain/editing/rename.ts';
import { describeGuarantee } from '#core/domain/guarantees/words.ts';
import { isWithin } from '#core/domain/resources/paths.ts';
import { DELEGATION_PREFIX } from '#core/domain/resources/tool-names.ts';
import type { Summary } from '#core/domain/session/outcome.ts';
import { delegationsOf } from '#core/domain/validation/delegation.ts';
import { workflowFile } from '#core/domain/workflow/spec.ts';
import { readText } from '#core/platform/storage/files.ts';
import { checkProject } from '#core/verify/project/project.ts';
import { findWorkflow, workflowSlugs } from '#core/workspace/catalog/workflows.ts';
import { readConfig } from '#core/workspace/config/config.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { listDocuments } from '#core/workspace/documents/files.ts';
import { bindingsOf } from '../automation/bindings.ts';
import { folderOf } from '../workflow-artifacts/foundations.ts';

/** All that depends on a workflow. */
export interface Dependents {
  /** The workflows that may call it. */
  callers: string[];
  /** Such as `schedule nightly`. */
  starts: string[];
  guarantees: string[];
  sessions: Summary[];
  declarations: string[];
  /** Prose, scripts and cases outside its folder. */
  mentions: Mention[];
}

export async function dependentsOf(workspace: Workspace, slug: string): Promise<Dependents> {
  const calls = (other: string): boolean => {
    const caller = findWorkflow(workspace, other)?.draft;
    return other !== slug && caller !== undefined && delegationsOf(caller).some(({ target }) => target === slug);
  };
  const callers = workflowSlugs(workspace).filter(calls);
  const isListed = (file: string): boolean =>
    isWithin(file, folderOf(slug).path) || callers.some((caller) => file === workflowFile(caller));
  return {
    callers,
    starts: bindingsOf((await readConfig(workspace)).config)
      .filter(({ values }) => values.workflow === slug)
      .map(({ kind, name }) => `${kind} ${name}`),
    guarantees: (await readConfig(workspace)).config.guarantees
      .filter(({ workflow }) => workflow === slug)
      .map(describeGuarantee),
    sessions: await openSessionsOf(workspace, slug),
    declarations: (await referencesTo(workspace, slug)).declarations,
    mentions: (await mentionsOfWorkflow(workspace, slug)).filter(({ file }) => !isListed(file)),
  };
}

export async function openSessionsOf(workspace: Workspace, workflow: string): Promise<Summary[]> {
  return (await journalOf(workspace).list({ workflow, children: true })).filter(
    ({ classification }) => classification === 'open',
  );
}

/** The Artifacts in a workflow's folder, and the declarations outside it that name one of them. */
export async function referencesTo(
  { root }: Workspace,
  slug: string,
): Promise<{ names: string[]; declarations: string[] }> {
  const checked = await checkProject(root);
  if (!checked.ok) return { names: [], declarations: [] };
  const all = [...checked.project.artifacts.values()];
  const isOwn = ({ declaration }: { declaration: string }): boolean => isWithin(declaration, folderOf(slug).path);
  const names = all.filter(isOwn).map(({ name }) => name);
  const refers = (file: string): boolean => {
    const { text = '' } = readText(join(root, file));
    return withoutReferences(text, names) !== text;
  };
  return {
    names,
    declarations: all
      .filter((each) => !isOwn(each))
      .map(({ declaration }) => declaration)
      .filter(refers),
  };
}

/** A declaration's text with each `{name}` as a plain word. A reference to nothing would make the whole project invalid. */
export function withoutReferences(text: string, names: readonly string[]): string {
  return text.replaceAll(/(?<![$\\{])\{([\w-]+)\}/g, (whole, name: string) => (names.includes(name) ? name : whole));
}

/** The lines that name a workflow's tool or, in skills and `AGENTS.md`, the workflow. */
export async function mentionsOfWorkflow(workspace: Workspace, slug: string): Promise<Mention[]> {
  const tool = DELEGATION_PREFIX + slug;
  const inScripts = tool.replace(/[-_]([a-z])/g, (_, letter: string) => letter.toUpperCase());
  const listed = await Promise.all(
    ['workflows', 'skills'].map((folder) => listDocuments(workspace, folder).catch(() => [])),
  );
  return [...listed.flat().filter((file) => /\.(ya?ml|m?js|md)$/.test(file)), 'AGENTS.md'].flatMap((file) => {
    const { text = '' } = readText(join(workspace.root, file));
    const words = [tool, inScripts, ...(isWithin(file, 'workflows') ? [] : [slug])].filter((word) =>
      text.includes(word),
    );
    const found = words.flatMap((word) => mentionsOf(word, file, text));
    return [...new Map(found.map((mention) => [mention.line, mention])).values()];
  });
}
