import { randomUUID } from 'node:crypto';
import { cpSync, existsSync, lstatSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { codeOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { editWorkflowText, setField, slugProblem } from '#core/domain/editing/operations.ts';
import { workflowFile } from '#core/domain/workflow/spec.ts';
import { namesIn, readText, sha256 } from '#core/platform/storage/files.ts';
import { rename } from '#core/platform/storage/renames.ts';
import { chooseWorkflow } from '#core/workspace/catalog/workflows.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { confine, type FileToSave, readDocument, saveOrThrow, saveTogether } from '#core/workspace/documents/files.ts';
import { referencesTo, withoutReferences } from './dependents.ts';
import { TEMPLATES } from './templates.ts';

/** The folder of a workflow that exists. */
export function existingFolder(workspace: Workspace, slug: string): string {
  return join(confine(workspace, 'workflows'), chooseWorkflow(workspace, slug));
}

/** The folder for a new workflow, which nothing occupies. */
export function freeFolder(workspace: Workspace, slug: string): string {
  const parent = confine(workspace, 'workflows');
  const problem = slugProblem(slug, {
    has: () => lstatSync(join(parent, slug), { throwIfNoEntry: false }) !== undefined,
  });
  if (problem) throw new SignalboxError('invalid-slug', `Cannot use workflows/${slug}: ${problem}`);
  mkdirSync(parent, { recursive: true });
  return join(parent, slug);
}

/** Fills a workflow's folder, and leaves none behind when that fails. */
function build(workspace: Workspace, slug: string, fill: (folder: string) => void): void {
  const folder = freeFolder(workspace, slug);
  try {
    fill(folder);
  } catch (error) {
    rmSync(folder, { recursive: true, force: true });
    throw error;
  }
  workspace.changed('files', `workflows/${slug}`);
}

export function templateFiles(id: string, title: string): Record<string, string> {
  const files = TEMPLATES.find((template) => template.id === id)?.files;
  if (!files) throw new SignalboxError('invalid-request', `There is no template "${id}".`);
  return { ...files, 'workflow.yaml': editWorkflowText(files['workflow.yaml'] ?? '', setField(['title'], title)) };
}

/** `files` are by their path in the folder. `others` are saved along with them, or the folder is not made. */
export function createWorkflow(
  workspace: Workspace,
  slug: string,
  files: Record<string, string>,
  others: readonly FileToSave[] = [],
): void {
  build(workspace, slug, (folder) => {
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), text);
    }
    saveOrThrow(workspace, others);
  });
}

/** Copies a workflow with its hooks and cases. */
export function duplicateWorkflow(workspace: Workspace, from: string, slug: string, title: string): void {
  existingFolder(workspace, from);
  const text = editWorkflowText(readDocument(workspace, workflowFile(from)).text, setField(['title'], title));
  build(workspace, slug, (folder) => {
    cpSync(confine(workspace, `workflows/${from}`), folder, { recursive: true, verbatimSymlinks: true });
    // Removed first, so that a link is replaced and the original's file is not written through it.
    rmSync(join(folder, 'workflow.yaml'));
    writeFileSync(join(folder, 'workflow.yaml'), text);
  });
}

function move(from: string, to: string): void {
  mkdirSync(dirname(to), { recursive: true });
  try {
    rename(from, to);
  } catch (error) {
    if (codeOf(error) !== 'EXDEV') throw error;
    cpSync(from, to, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true });
    rmSync(from, { recursive: true });
  }
}

const trashOf = ({ core, id }: Workspace, ticket: string): string => join(core.home, 'trash', id, ticket);

const newTicket = (): string => `${new Date().toISOString().slice(0, 10)}-${randomUUID().slice(0, 8)}`;

/** Beside a deleted workflow: the saves that give other declarations their references back. */
const REFERENCES = '.references.json';

/** Moves a workflow to the trash in the state directory, and takes it out of other declarations. The ticket undoes both. */
export async function trashWorkflow(workspace: Workspace, slug: string): Promise<{ ticket: string; folder: string }> {
  const { names, declarations } = await referencesTo(workspace, slug);
  const ticket = newTicket();
  const bin = trashOf(workspace, ticket);
  const source = existingFolder(workspace, slug);
  const edits = declarations.map((path) => {
    const { text, version } = readDocument(workspace, path);
    return { path, before: text, text: withoutReferences(text, names), replaces: version };
  });
  const reverse = edits.map(({ path, before, text }) => ({ path, text: before, replaces: sha256(text) }));
  mkdirSync(bin, { recursive: true });
  writeFileSync(join(bin, REFERENCES), JSON.stringify(reverse));
  saveOrThrow(workspace, edits);
  try {
    move(source, join(bin, slug));
  } catch (error) {
    saveTogether(workspace, reverse);
    throw error;
  }
  workspace.changed('files', `workflows/${slug}`);
  return { ticket, folder: join(bin, slug) };
}

/** Copies both versions of a file to the trash before a merge leaves parts of them out. Gives their folder. */
export function trashVersions(
  workspace: Workspace,
  { path, yours, onDisk }: Record<'path' | 'yours' | 'onDisk', string>,
): string {
  const bin = trashOf(workspace, newTicket());
  mkdirSync(bin, { recursive: true });
  for (const [side, text] of Object.entries({ yours, 'on-disk': onDisk }))
    writeFileSync(join(bin, `${side}.${basename(path)}`), text);
  return bin;
}

export function restoreWorkflow(workspace: Workspace, ticket: string): string {
  const bin = trashOf(workspace, ticket);
  const slug = namesIn(bin).find((name) => !name.startsWith('.'));
  if (slug === undefined) throw new SignalboxError('not-in-trash', 'That workflow is no longer in the trash.');
  const folder = join(confine(workspace, 'workflows'), slug);
  if (existsSync(folder)) {
    throw new SignalboxError('invalid-slug', `workflows/${slug} exists again. The deleted one stays in ${bin}.`);
  }
  move(join(bin, slug), folder);
  // A declaration that was edited meanwhile stays as it is.
  for (const file of JSON.parse(readText(join(bin, REFERENCES)).text ?? '[]') as FileToSave[])
    saveTogether(workspace, [file]);
  rmSync(bin, { recursive: true });
  workspace.changed('files', `workflows/${slug}`);
  return slug;
}
