import { join } from 'node:path';
import { batchStoreOf } from '#core/adapters/batches/store.ts';
import { codeOf, messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { jsonObject } from '#core/domain/basics/json-shapes.ts';
import { isObject } from '#core/domain/basics/json.ts';
import { formatTomlDiagnostic, parseToml } from '#core/domain/basics/toml.ts';
import { applyEdits } from '#core/domain/editing/apply.ts';
import { renameWorkflowInRules } from '#core/domain/editing/decision-rules.ts';
import { type Mention, renameWorkflowIn } from '#core/domain/editing/rename.ts';
import { renameTomlKey, spliceToml } from '#core/domain/editing/toml-splice.ts';
import { DELEGATION_PREFIX } from '#core/domain/resources/tool-names.ts';
import { rename } from '#core/platform/storage/renames.ts';
import { CONFIG_FILE } from '#core/workspace/config/config.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { listDocuments, ownEditsOf, readDocument, saveOrThrow } from '#core/workspace/documents/files.ts';
import { recordIntent } from '#core/workspace/documents/intents.ts';
import { TABLES } from '../automation/firings.ts';
import { checkIdle } from '../batches/open.ts';
import { retargeted } from '../workflow-artifacts/drafts.ts';
import { declarationOf, folderOf } from '../workflow-artifacts/foundations.ts';
import { mentionsOfWorkflow, openSessionsOf } from './dependents.ts';
import { existingFolder, freeFolder } from './folders.ts';

export interface Renamed {
  /** The other files that were changed to follow. */
  changed: string[];
  /** Prose and scripts that still use the old name. */
  mentions: Mention[];
}

interface Rewrite {
  oldPath: string;
  path: string;
  before: string;
  after: string;
  version: string | null;
}

/** Renames a workflow's folder, and what refers to it: its evals, callers' grants, denials and cases, `signalbox.toml` and its batches. */
export async function renameWorkflow(workspace: Workspace, from: string, to: string): Promise<Renamed> {
  const paths = (await listDocuments(workspace, 'workflows')).filter((path) => /\.(ya?ml|m?js|md|artf)$/.test(path));
  await requireNoOpenSessions(workspace, from);
  // A batch that was left behind would run all its rows again.
  const batches = (await batchStoreOf(workspace).list()).filter(({ workflow }) => workflow === from);
  for (const batch of batches) await checkIdle(batchStoreOf(workspace), batch);
  // Until the files are saved nothing is awaited, and every change is worked out before the first is made.
  const [oldFolder, newFolder] = [existingFolder(workspace, from), freeFolder(workspace, to)];

  const rewrites = [...paths, CONFIG_FILE].flatMap((path) => rewriteOf(workspace, path, from, to) ?? []);

  const changed = rewrites.filter(({ before, after }) => before !== after);
  using _intent = recordIntent(workspace, {
    move: { from: folderOf(from).path, to: folderOf(to).path },
    files: changed.map(({ path, after, version }) => ({ path, content: after, replaces: version })),
  });
  rename(oldFolder, newFolder);
  for (const { oldPath, path, before: text } of rewrites) {
    if (path !== oldPath) ownEditsOf(workspace).emit({ before: { path: oldPath, text }, after: { path, text } });
  }
  try {
    saveOrThrow(
      workspace,
      changed.map(({ path, after, version }) => ({ path, text: after, replaces: version })),
    );
  } catch (error) {
    rename(newFolder, oldFolder);
    throw error;
  } finally {
    workspace.changed('files', 'workflows');
  }
  for (const { id, source } of batches) {
    const moved = source.replace(join('workflows', from, '/'), join('workflows', to, '/'));
    await batchStoreOf(workspace).change(id, { workflow: to, source: moved });
  }
  return { changed: changed.map(({ path }) => path), mentions: await mentionsOfWorkflow(workspace, from) };
}

async function requireNoOpenSessions(workspace: Workspace, slug: string): Promise<void> {
  const open = await openSessionsOf(workspace, slug);
  if (open.length === 0) return;
  const count = open.length === 1 ? 'a session that has' : `${open.length} sessions that have`;
  throw new SignalboxError(
    'open-sessions',
    `Cannot rename "${slug}": it has ${count} not finished. Finish or cancel them first.`,
  );
}

function rewriteOf(workspace: Workspace, path: string, from: string, to: string): Rewrite | undefined {
  const moved = path.replace(`workflows/${from}/`, `workflows/${to}/`);
  try {
    const { text, version } = readDocument(workspace, path);
    return {
      oldPath: path,
      path: moved,
      version,
      before: text,
      after: text.includes(from) ? renameIn(path, text, from, to) : text,
    };
  } catch (error) {
    if (codeOf(error) === 'not-text' || codeOf(error) === 'not-a-document') return undefined;
    throw new SignalboxError(
      'edit-refused',
      `Cannot rename "${from}": ${path} mentions it but cannot be updated. ${messageOf(error)}`,
    );
  }
}

function renameIn(path: string, text: string, from: string, to: string): string {
  if (path === CONFIG_FILE) return renameInConfig(text, from, to);
  if (path === declarationOf(folderOf(from))) return retargeted(text, from, to);
  return applyEdits(text, renameWorkflowIn(path, text, from, to));
}

/** Follows `workflow = "…"` in each schedule, watch, webhook and guarantee, a guarantee's `tool`, the key of `[workflows.<slug>]`, decision rules and notifications. */
function renameInConfig(text: string, from: string, to: string): string {
  let renamed = renameTomlKey(renameWorkflowInRules(text, from, to), ['workflows', from], to);
  const config = parseToml(CONFIG_FILE, renamed, jsonObject);
  if (!config.ok) throw new Error(config.diagnostics.map(formatTomlDiagnostic).join('\n'));
  for (const table of [...Object.values(TABLES), 'guarantees']) {
    for (const [name, binding] of Object.entries(config.value[table] ?? {})) {
      if (!isObject(binding)) continue;
      if (binding.workflow === from) renamed = spliceToml(renamed, [table, name, 'workflow'], to);
      if (binding.tool === DELEGATION_PREFIX + from)
        renamed = spliceToml(renamed, [table, name, 'tool'], DELEGATION_PREFIX + to);
    }
  }
  for (const [name, channel] of Object.entries(config.value.notify ?? {})) {
    if (!isObject(channel) || !Array.isArray(channel.workflows)) continue;
    renamed = spliceToml(
      renamed,
      ['notify', name, 'workflows'],
      channel.workflows.map((slug) => (slug === from ? to : slug)),
    );
  }
  return renamed;
}
