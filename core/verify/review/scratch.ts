import { mkdirSync, mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Workspace } from '#core/workspace/core.ts';
import type { Project } from '../declarations/model.ts';
import { commandEnvironment } from '../execution/environment.ts';
import type { ArtifactScope } from '../project/scope.ts';
import type { ToolContext } from './tools/context.ts';

/** A context for tools that run outside any Run. Disposing it removes whatever they wrote. */
export function scratchContext(
  workspace: Workspace,
  project: Project,
  scope: ArtifactScope,
  signal: AbortSignal = workspace.closing,
): ToolContext & AsyncDisposable {
  const parent = join(workspace.core.home, 'scratch');
  mkdirSync(parent, { recursive: true, mode: 0o700 });
  const scratchDir = mkdtempSync(join(parent, 'tools-'));
  return {
    core: workspace.core,
    project,
    scope,
    env: commandEnvironment(workspace.core.env),
    scratchDir,
    signal,
    [Symbol.asyncDispose]: () => rm(scratchDir, { recursive: true, force: true }),
  };
}
