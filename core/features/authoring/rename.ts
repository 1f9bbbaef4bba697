import { renameSync } from 'node:fs';
import { listSessions } from '#core/adapters/journal/read.ts';
import { codeOf, messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { jsonObject } from '#core/domain/basics/json-shapes.ts';
import { isObject } from '#core/domain/basics/json.ts';
import { formatTomlDiagnostic, parseToml } from '#core/domain/basics/toml.ts';
import { applyEdits } from '#core/domain/editing/apply.ts';
import { type Mention, mentionsOf, renameWorkflowIn } from '#core/domain/editing/rename.ts';
import { DELEGATION_PREFIX } from '#core/domain/resources/tool-names.ts';
import { CONFIG_FILE } from '#core/workspace/config/config.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { listDocuments, ownEditsOf, readDocument, saveOrThrow } from '#core/workspace/documents/files.ts';
import { renameTomlKey, spliceToml } from '#core/workspace/documents/toml-splice.ts';
import { TABLES } from '../automation/firings.ts';
import { retargeted } from '../workflow-artifacts/drafts.ts';
import { declarationOf, folderOf } from '../workflow-artifacts/foundations.ts';
import { existingFolder, freeFolder } from './folders.ts';

export interface Renamed {
  /** The other files that were changed to follow. */
  changed: string[];
  /** Prose and scripts that still name the old tool. */
  mentions: Mention[];
}

interface Rewrite {
  oldPath: string;
  path: string;
  before: string;
  after: string;
  version: string | null;
}

/** Renames a workflow's folder, and what refers to it: its evals, callers' grants, denials and cases, and `signalbox.toml`. */
export async function renameWorkflow(workspace: Workspace, from: string, to: string): Promise<Renamed> {
  const paths = (await listDocuments(workspace, 'workflows')).filter((path) => /\.(ya?ml|m?js|md|artf)$/.test(path));
  // From here on nothing is awaited, and every change is worked out before the first is made.
  const [oldFolder, newFolder] = [existingFolder(workspace, from), freeFolder(workspace, to)];
  requireNoOpenSessions(workspace, from);
  const rewrites = [...paths, CONFIG_FILE].flatMap((path) => rewriteOf(workspace, path, from, to) ?? []);

  renameSync(oldFolder, newFolder);
  for (const { oldPath, path, before: text } of rewrites) {
    if (path !== oldPath) ownEditsOf(workspace).emit({ before: { path: oldPath, text }, after: { path, text } });
  }
  const changed = rewrites.filter(({ before, after }) => before !== after);
  try {
    saveOrThrow(
      workspace,
      changed.map(({ path, after, version }) => ({ path, text: after, replaces: version })),
    );
  } catch (error) {
    renameSync(newFolder, oldFolder);
    throw error;
  } finally {
    workspace.changed('files', 'workflows');
  }
  const tool = DELEGATION_PREFIX + from;
  const inScripts = tool.replace(/[-_]([a-z])/g, (_, letter: string) => letter.toUpperCase());
  return {
    changed: changed.map(({ path }) => path),
    mentions: rewrites.flatMap(({ path, after }) => [tool, inScripts].flatMap((name) => mentionsOf(name, path, after))),
  };
}

function requireNoOpenSessions(workspace: Workspace, slug: string): void {
  const open = listSessions(workspace, { workflow: slug, children: true }).filter(
    (session) => session.classification === 'open',
  );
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

/** Follows `workflow = "…"` in each schedule, watch and webhook, and the key of `[workflows.<slug>]`. */
function renameInConfig(text: string, from: string, to: string): string {
  let renamed = renameTomlKey(text, ['workflows', from], to);
  const config = parseToml(CONFIG_FILE, renamed, jsonObject);
  if (!config.ok) throw new Error(config.diagnostics.map(formatTomlDiagnostic).join('\n'));
  for (const table of Object.values(TABLES)) {
    for (const [name, binding] of Object.entries(config.value[table] ?? {})) {
      if (isObject(binding) && binding.workflow === from) renamed = spliceToml(renamed, [table, name, 'workflow'], to);
    }
  }
  return renamed;
}
