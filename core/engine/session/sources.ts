import { mkdirSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { join, sep } from 'node:path';
import { readBlobText } from '#core/adapters/journal/read.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { EventOf } from '#core/domain/session/events.ts';
import { formatDiagnostic } from '#core/domain/workflow/diagnostics.ts';
import { canonicalSpec, specHash } from '#core/domain/workflow/hash.ts';
import type { ParsedWorkflow } from '#core/domain/workflow/parse.ts';
import { scriptsOf, type Workflow, workflowFile } from '#core/domain/workflow/spec.ts';
import { firstReferenceIn } from '#core/platform/masks.ts';
import { readText, readTextIfPresent, sha256 } from '#core/platform/storage/files.ts';
import { findWorkflow, loadWorkflow, workflowParserOf } from '#core/workspace/catalog/workflows.ts';
import { redactorOf } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';

export const PERSONA_FILE = 'AGENTS.md';
export const PLATFORM_PROMPT_FILE = '.platform/system/GRAPH_STATE.md';

/** All that a turn runs on: a workflow, its scripts and its prompts, as they were when the turn opened. */
export interface Sources {
  workflow: Workflow;
  /** Texts by workspace-relative path. */
  files: Readonly<Record<string, string>>;
}

/** The workflow as it is on disk. Throws when it does not load. */
export function currentSources(workspace: Workspace, slug: string): Sources {
  const { workflow, text } = loadWorkflow(workspace, slug);
  return sourcesOf(workspace, workflow, text);
}

export function sourcesOf(workspace: Workspace, workflow: Workflow, text: string): Sources {
  const scripts = scriptsOf(workflow).map(({ path }) => path);
  const own = ['WORKFLOW.md', ...new Set(scripts)].map((file) => workflowFile(workflow.slug, file));
  const files: Record<string, string> = { [workflowFile(workflow.slug)]: text };
  for (const file of [PERSONA_FILE, PLATFORM_PROMPT_FILE, ...own]) {
    const path = join(workspace.root, file);
    const content = readTextIfPresent(path);
    if (content === undefined) continue;
    // A link could have any file of the user's sent to a model.
    if (!realpathSync.native(path).startsWith(workspace.root + sep)) workspace.requireTrust(`follow the link ${file}`);
    files[file] = content;
  }
  return { workflow, files };
}

function runnable({ workflow, diagnostics }: ParsedWorkflow): Workflow {
  if (workflow) return workflow;
  const errors = diagnostics.filter(({ severity }) => severity === 'error');
  throw new SignalboxError('invalid-workflow', errors.map(formatDiagnostic).join('\n'));
}

/** The event that pins a session to `sources`. */
export function pin({ workflow, files }: Sources): EventOf<'sources.pinned'> {
  const blobs = new Map<string, string>();
  const manifest = Object.entries(files).map(([file, text]) => [file, addBlob(blobs, text)]);
  const sources = addBlob(blobs, JSON.stringify(Object.fromEntries(manifest)));
  return { type: 'sources.pinned', sources, specHash: specHash(workflow, sha256), contract: workflow.contract, blobs };
}

/** Gives the hash under which it adds the text. */
export function addBlob(blobs: Map<string, string>, text: string): string {
  const hash = sha256(text);
  blobs.set(hash, text);
  return hash;
}

export async function pinnedFiles(workspace: Workspace, hash: string): Promise<Sources['files']> {
  const manifest: Record<string, string> = JSON.parse(await readBlobText(workspace, hash));
  const texts = Object.entries(manifest).map(async ([file, pinned]) => {
    const stored = await readBlobText(workspace, pinned);
    if (!stored.includes('[redacted') || sha256(stored) === pinned) return [file, stored];
    // Its secret is not configured here, or Signalbox 0.1.0 masked it for good. The file itself may be unchanged.
    const { text = '' } = readText(join(workspace.root, file));
    return [file, sha256(text) === pinned ? text : stored];
  });
  return Object.fromEntries(await Promise.all(texts));
}

export function lostSecret(file: string, stored: string): SignalboxError {
  const name = firstReferenceIn(stored) ?? 'a secret';
  return new SignalboxError(
    'turn-error',
    `${file} held ${name} when this session stored it, and that value is not configured now. Set it again or, for a script, move the session to the current version.`,
  );
}

export async function pinnedSources(workspace: Workspace, slug: string, hash: string): Promise<Sources> {
  const files = await pinnedFiles(workspace, hash);
  const text = files[workflowFile(slug)] ?? '';
  const current = findWorkflow(workspace, slug);
  if (current?.text === text) return { workflow: runnable(current), files };
  return { workflow: runnable(workflowParserOf(workspace)(text, slug)), files };
}

/** The audit copy of a spec that the workspace format keeps under `sessions/_specs`. */
export function saveSnapshot(workspace: Workspace, workflow: Workflow, hash: string): void {
  const folder = join(workspace.root, 'sessions', '_specs');
  const path = join(folder, `${hash}.json`);
  const text = redactorOf(workspace)(canonicalSpec(workflow));
  // A full disk or a crash can leave a part of it.
  if (statSync(path, { throwIfNoEntry: false })?.size === Buffer.byteLength(text)) return;
  mkdirSync(folder, { recursive: true });
  writeFileSync(path, text);
}
