import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { SignalboxError, tolerating } from '#core/domain/basics/errors.ts';
import { didYouMean } from '#core/domain/basics/suggest.ts';
import { errorInFile, formatDiagnostic, listOf, type Diagnostic } from '#core/domain/workflow/diagnostics.ts';
import { type ParsedWorkflow, parseWorkflow } from '#core/domain/workflow/parse.ts';
import { proseDiagnostics } from '#core/domain/workflow/prose.ts';
import { type Workflow, workflowFile } from '#core/domain/workflow/spec.ts';
import { pace } from '#core/platform/pace.ts';
import { service } from '#core/platform/scope.ts';
import { namesIn, readText } from '#core/platform/storage/files.ts';
import { savePrivately } from '#core/platform/storage/private-file.ts';
import { watchedFile } from '#core/platform/watched-file.ts';
import { REMOVED_WORKFLOWS } from '../config/machine.ts';
import type { Workspace } from '../core.ts';
import { keepingRecent } from './parsed-texts.ts';

export interface WorkflowSource extends ParsedWorkflow {
  /** The text of `workflow.yaml`, without a byte order mark. */
  text: string;
}

interface Prose {
  text?: string;
  diagnostics: Diagnostic[];
}

interface Reader {
  spec: () => WorkflowSource | undefined;

  prose: () => Prose;
  /** The last version that this process saw load, and that any did. */
  lastValid?: Workflow;
  remembered: () => Workflow | undefined;
}

const readersOf = service(() => new Map<string, Reader>());

/** Parses a text of `workflow.yaml`, named by slug: one on disk, pinned or unsaved. */
export const workflowParserOf: (workspace: Workspace) => typeof parseWorkflow = service(() =>
  keepingRecent(parseWorkflow),
);

/** The folders in `workflows/` that hold a `workflow.yaml`, sorted. */
export function workflowSlugs({ root }: Workspace): string[] {
  const names = namesIn(join(root, 'workflows'));
  return names.filter((slug) => existsSync(join(root, workflowFile(slug)))).sort();
}

/** The workflow that a command means: the one named, else the only one. Anything else is an error that lists them. */
export function chooseWorkflow(workspace: Workspace, named?: string): string {
  const slugs = workflowSlugs(workspace);
  const slug = named ?? (slugs.length === 1 ? slugs[0] : undefined);
  if (slug !== undefined && slugs.includes(slug)) return slug;
  if (named !== undefined) throw unknownWorkflow(workspace, named);
  if (slugs.length > 0) throw new SignalboxError('usage', `Name a workflow: ${listOf(slugs, 'or')}.`);
  throw new SignalboxError('usage', `There is no workflows/<slug>/workflow.yaml in ${workspace.root}.`);
}

/** A workflow as it is on disk now, errors and all, or `undefined` when there is none. The same object until it changes. */
export function findWorkflow(workspace: Workspace, slug: string): WorkflowSource | undefined {
  return readerOf(workspace, slug)?.spec();
}

/** The text of a workflow's `WORKFLOW.md`, if it has one, and its problems. */
export function proseOf(workspace: Workspace, slug: string): Prose {
  return readerOf(workspace, slug)?.prose() ?? { diagnostics: [] };
}

/** A workflow that is fit to run. Throws `unknown-workflow`, or `invalid-workflow` with its load errors. */
export function loadWorkflow(workspace: Workspace, slug: string): { workflow: Workflow; text: string; prose?: string } {
  const source = findWorkflow(workspace, slug);
  if (!source) throw unknownWorkflow(workspace, slug);
  const prose = proseOf(workspace, slug);
  const errors = [...source.diagnostics, ...prose.diagnostics].filter(({ severity }) => severity === 'error');
  if (source.workflow && errors.length === 0)
    return { workflow: source.workflow, text: source.text, prose: prose.text };
  const lines = errors.slice(0, 10).map(formatDiagnostic);
  throw new SignalboxError('invalid-workflow', [`Workflow '${slug}' does not load:`, ...lines].join('\n'));
}

/** For `Policy.latest`: the file as it is now or, while that is broken or gone, as it last loaded. */
export function latestValidWorkflow(workspace: Workspace, slug: string): Workflow | undefined {
  const reader = readerOf(workspace, slug);
  return reader?.spec()?.workflow ?? reader?.remembered() ?? reader?.lastValid;
}

export function unknownWorkflow(workspace: Workspace, slug: string): SignalboxError {
  const slugs = workflowSlugs(workspace);
  const hint = didYouMean(slug, slugs) || (slugs.length > 0 ? ` The workflows are ${listOf(slugs)}.` : '');
  return new SignalboxError('unknown-workflow', `There is no ${workflowFile(slug)} in ${workspace.root}.${hint}`);
}

function readerOf(workspace: Workspace, slug: string): Reader | undefined {
  const readers = readersOf(workspace);
  const known = readers.get(slug);
  if (known) return known;
  const { root, core, id, machine } = workspace;
  const path = join(root, workflowFile(slug));
  const copy = join(machine ? join(root, REMOVED_WORKFLOWS) : join(core.home, 'last-valid', id), `${slug}.yaml`);
  if (slug !== basename(slug) || /^\.{0,2}$/.test(slug) || !(existsSync(path) || existsSync(copy))) return undefined;
  const proseFile = workflowFile(slug, 'WORKFLOW.md');
  const parse = workflowParserOf(workspace);
  const reader: Reader = {
    spec: watchedFile(
      path,
      (text) => {
        const source = text === undefined ? undefined : { ...parse(text, slug), text };
        reader.lastValid = source?.workflow ?? reader.lastValid;
        if (source?.workflow && !machine) remember(workspace, copy, source.text);
        return source;
      },
      (problem) => ({
        ...parseWorkflow('', slug),
        text: '',
        draft: undefined,
        diagnostics: [errorInFile(workflowFile(slug), problem)],
      }),
    ),
    prose: watchedFile<Prose>(
      join(root, proseFile),
      (text) => ({ text, diagnostics: proseDiagnostics(slug, text) }),
      (problem) => ({ diagnostics: [errorInFile(proseFile, problem)] }),
    ),
    remembered: watchedFile(
      copy,
      (text) => (text === undefined ? undefined : parse(text, slug).workflow),
      () => undefined,
    ),
  };
  readers.set(slug, reader);
  return reader;
}

/** Keeps a version that loads, so that breaking the file and restarting lifts none of its denials from open sessions. */
function remember({ root }: Workspace, copy: string, text: string): void {
  const kept = readText(copy).text;
  if (kept === text || (kept === undefined && !existsSync(join(root, 'sessions')))) return;
  // Workflows still run where the state directory cannot be written, and this process remembers by itself.
  tolerating(() => savePrivately(copy, text, { fsync: false }));
}

/** By slug, as lists show them. */
export async function workflowTitles(workspace: Workspace): Promise<Record<string, string>> {
  const titles: [string, string][] = [];
  for (const slug of workflowSlugs(workspace)) {
    await pace();
    titles.push([slug, findWorkflow(workspace, slug)?.draft?.title ?? slug]);
  }
  return Object.fromEntries(titles);
}
