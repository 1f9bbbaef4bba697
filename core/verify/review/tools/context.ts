import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import type { JsonObject } from '#core/domain/basics/json.ts';
import type { Environment } from '#core/platform/environment.ts';
import type { Core } from '#core/workspace/core.ts';
import type { Artifact, Project } from '../../declarations/model.ts';
import { type PrivateFolders, privateFolders } from '../../execution/private-folders.ts';
import type { ArtifactScope } from '../../project/scope.ts';
import type { ToolOutput } from './output.ts';

/** What the tools of one review work within. */
export interface ToolContext {
  core: Core;
  project: Project;
  scope: ArtifactScope;
  env: Environment;
  /** An existing folder outside the project, in which each call gets folders of its own. */
  scratchDir: string;
  signal: AbortSignal;
}

/** A declared tool, ready to be called with arguments that fit `inputSchema`. */
export interface BoundTool {
  description: string;
  inputSchema: JsonObject;
  run(args: JsonObject): Promise<ToolOutput>;
}

/** A declared tool under the name by which it is offered. */
export interface Offered<T> {
  name: string;
  owner: Artifact;
  tool: T;
}

export function offeredTools<T>(scope: ArtifactScope, of: (artifact: Artifact) => Record<string, T>): Offered<T>[] {
  return [...scope.values()].flatMap((owner) =>
    Object.entries(of(owner)).map(([name, tool]) => ({ name: `${name}_${owner.name}`, owner, tool })),
  );
}

export function describeFor(owner: Artifact, description: string): string {
  return description.replaceAll('{artifactName}', owner.name);
}

export function callFolders({ scratchDir, project, env }: ToolContext): PrivateFolders {
  return privateFolders(mkdtempSync(join(scratchDir, 'call-')), project.root, env);
}
