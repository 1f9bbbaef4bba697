import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { readSession, sessionFolder } from '#core/adapters/journal/read.ts';
import { summaryOf, variablesOf } from '#core/domain/session/outcome.ts';
import { historyOf } from '#core/domain/session/transcript.ts';
import type { Workflow } from '#core/domain/workflow/spec.ts';
import { pinnedSources } from '#core/engine/session/sources.ts';
import { replaceFile } from '#core/platform/storage/renames.ts';
import { redacted } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';

type Name = 'graph' | 'trajectory' | 'trail' | 'variables' | 'metadata';

/** Writes a session as it stands to its `artifacts/`, which the agent cannot reach. Gives each file's path by its name. */
export async function writeArtifacts(workspace: Workspace, id: string): Promise<Record<Name, string>> {
  const session = await readSession(workspace, id);
  const sources = session.pinned && (await pinnedSources(workspace, session.workflow, session.pinned.sources));
  const documents: Record<Name, unknown> = {
    graph: sources && graphOf(sources.workflow),
    trajectory: historyOf(session),
    trail: session.trail,
    variables: variablesOf(session),
    metadata: summaryOf(session),
  };
  const folder = join(await sessionFolder(workspace, id), 'artifacts');
  await mkdir(folder, { recursive: true });
  const paths: Record<string, string> = {};
  for (const [name, document = null] of Object.entries(redacted(workspace, documents))) {
    paths[name] = join(folder, `${name}.json`);
    replaceFile(paths[name], `${JSON.stringify(document, null, 2)}\n`);
  }
  return paths;
}

function graphOf({ slug, states }: Workflow): object {
  const all = [...states.values()];
  return {
    workflow: slug,
    nodes: all.map(({ slug: id, kind, title, triggers }) => ({ id, kind, title, triggers })),
    edges: all.flatMap(({ slug: from, transitions, onError }) => [
      ...transitions.map(({ to, type, description }) => ({ from, to, type, description })),
      ...(onError ? [{ from, to: onError, type: 'on_error' }] : []),
    ]),
  };
}
