import type { JsonObject } from '#core/domain/basics/json.ts';
import type { Workspace } from '#core/workspace/core.ts';
import type { AgentBuiltinTool, Artifact } from '../declarations/model.ts';
import { link } from '../project/link.ts';
import { runHumanTool } from './human-tools.ts';
import { scratchContext } from './scratch.ts';
import { callChecked, type CallOutput, failedCall } from './toolbox.ts';
import { bindBuiltin } from './tools/builtins.ts';

/** Tries a built-in on the workspace's folder, as if that were an Artifact. No declaration is needed. */
export async function runOnFolder(
  workspace: Workspace,
  { builtin, args }: { builtin: AgentBuiltinTool['builtin'] | 'open'; args?: string[] },
  input: JsonObject,
): Promise<CallOutput> {
  if (builtin === 'help' || builtin === 'open') workspace.requireTrust('run programs');
  const owner: Artifact = {
    name: 'cwd',
    kind: 'folder',
    path: '.',
    folder: '.',
    declaration: 'index.artf',
    tags: [],
    basis: true,
    fingerprint: { kind: 'none' },
    children: new Map(),
    evals: [],
    agentTools: {},
    humanTools: {},
    agentSessions: {},
  };
  const project = link(workspace.root, [owner]);
  await using context = scratchContext(workspace, project, project.artifacts);
  if (builtin !== 'open')
    return await callChecked(bindBuiltin(context, owner, { builtin, args }), input).catch(failedCall);
  const tool = { builtin, kind: 'launch', args: args ?? [] } as const;
  return await runHumanTool(context, { name: builtin, owner, tool }, workspace.core.env);
}
