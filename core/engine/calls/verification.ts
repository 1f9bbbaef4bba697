import { readTree } from '#core/adapters/journal/read.ts';
import type { OutsideTool, ToolResult } from '#core/adapters/tools/tool.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import type { ToolDefinition } from '#core/domain/session/model.ts';
import { reviewBudgetOf } from '../conversation/budget.ts';
import { suspension } from '../session/parking.ts';
import type { Runner } from '../session/runner.ts';
import { verifierOf } from './verifier.ts';

export const VERIFY_TOOL = 'artifacts_verify';

const artifact = { artifact: { type: 'string', description: "The Artifact's name." } };

export const VERIFICATION_TOOLS: readonly ToolDefinition[] = [
  {
    name: 'artifacts_status',
    description: "Say which of the project's Artifacts are satisfied, and why each other check is not. Runs no check.",
    inputSchema: { type: 'object', properties: artifact },
  },
  {
    name: VERIFY_TOOL,
    description:
      'Run the checks of an Artifact and of all that it needs, reusing results that still hold. Gives JSON with `satisfied` and a `message`. A sign-off parks the session until a person gives it.',
    inputSchema: { type: 'object', properties: artifact, required: ['artifact'] },
  },
];

/** The tools that tie a session to the project's Artifacts. Checks change nothing, so they may always run again. */
export function verificationTool(runner: Runner, name: string): OutsideTool | undefined {
  const definition = VERIFICATION_TOOLS.find((tool) => tool.name === name);
  const act = name === VERIFY_TOOL ? verify : status;
  return definition && { ...definition, repeatable: () => true, run: (args) => act(runner, args) };
}

async function status({ workspace }: Runner, { artifact }: JsonObject): Promise<ToolResult> {
  const named = typeof artifact === 'string' ? artifact : undefined;
  return { text: JSON.stringify(await verifierOf(workspace).status(workspace, named)) };
}

async function verify(runner: Runner, { artifact }: JsonObject): Promise<ToolResult> {
  if (typeof artifact !== 'string') throw new SignalboxError('invalid-arguments', `'artifact' is required, as text.`);

  const note = {
    sessionId: runner.root.session.id,
    changedFiles: await mountFilesChanged(runner.root),
  };
  const budget = reviewBudgetOf(runner);
  const { outcome, runId, message, failures, signOffs } = await verifierOf(runner.workspace).verify(
    runner.workspace,
    artifact,
    note,
    runner.signal,
    budget,
  );
  runner.signal.throwIfAborted();
  // Not the Artifact's failure: the turn ends as at any cap, and verifies again when it is resumed.
  if (budget.refusal) throw budget.refusal;
  await runner.commit([{ type: 'artifact.verified', artifact, runId, outcome }]);
  if (outcome === 'sign-off') {
    throw suspension(runner, {
      kind: 'sign-off',
      reason: message,
      runId,
      requests: signOffs.map(({ requestId }) => requestId),
    });
  }
  const failed = failures.map(({ evalId, status }) => ({ evalId, status }));
  return {
    text: JSON.stringify({ satisfied: outcome === 'satisfied', message, failed }),
    isError: outcome === 'error',
  };
}

/** By a session and all its descendants. */
async function mountFilesChanged({ workspace, session }: Runner): Promise<string[]> {
  const events = [...(await readTree(workspace, session.id)).values()].flat().flatMap(({ events }) => events);
  const changes = events.flatMap((event) => (event.type === 'call.started' && event.changes) || []);
  return [...new Set(changes.map(({ path }) => path))].sort();
}
