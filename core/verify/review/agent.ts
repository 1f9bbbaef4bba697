import { resolveBackend } from '#core/adapters/models/resolve.ts';
import { codeOf, messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { workspaceBudgetOf } from '#core/engine/conversation/budget.ts';
import { awakeTimeout } from '#core/platform/awake.ts';
import { redactorOf } from '#core/workspace/config/secrets.ts';
import type { AgentProfile, Eval } from '../declarations/model.ts';
import { type ErrorCode, type EvalResult, failure, type Job, type EvalOutcome } from '../execution/outcome.ts';
import { evalScope } from '../project/scope.ts';
import { appendEvents, beginConversation, type ConversationHeader, conversationIdOf } from './conversation.ts';
import { Dialogue } from './dialogue.ts';
import { repairRequest, REVIEW_RULES, reviewBrief } from './prompt.ts';
import { Toolbox } from './toolbox.ts';
import { checkAnswer } from './validation.ts';

const ERROR_CODES: Record<string, ErrorCode> = {
  authentication: 'AUTHENTICATION',
  quota: 'QUOTA',
  'rate-limit': 'RATE_LIMIT',
  transient: 'TRANSIENT',
  'provider-error': 'PROVIDER_ERROR',
  'context-overflow': 'PROVIDER_ERROR',
  'prompt-cut-short': 'PROVIDER_ERROR',
  'spending-cap': 'PROVIDER_BUDGET_EXCEEDED',
  'over-budget': 'PROVIDER_BUDGET_EXCEEDED',
  'invalid-result': 'INVALID_RESULT',
  'bad-path': 'PREPARATION_FAILED',
};

/** Has a model review an eval's target. Its tool sessions are cleaned up before the outcome is given. */
export async function reviewWithAgent(job: Job<AgentProfile>): Promise<EvalOutcome> {
  const { workspace, project, evaluation, profile, runId, requestId } = job;
  const deadline = awakeTimeout(profile.timeoutMs);
  const signal = AbortSignal.any([job.signal, deadline]);
  const scope = evalScope(project, evaluation);
  const toolbox = new Toolbox(workspace.core, { project, scope, env: job.env, scratchDir: job.outputDir, signal });
  const redact = redactorOf(workspace);
  const header: ConversationHeader = {
    version: 1,
    id: conversationIdOf(requestId),
    root: project.root,
    runId,
    requestId,
    evalId: evaluation.id,
    profile,
    system: REVIEW_RULES,
  };
  const provenance: JsonObject = { backend: profile.backend, model: profile.model };
  let dialogue: Dialogue | undefined;
  let outcome: EvalOutcome;
  try {
    await toolbox.recover();
    const executionPaths = await toolbox.pins();
    if (Object.keys(executionPaths).length > 0) provenance.executionPaths = executionPaths;
    const model = resolveBackend(workspace, profile.backend, profile.model);
    beginConversation(workspace, header);
    dialogue = new Dialogue({
      model,
      profile,
      system: header.system,
      toolbox,
      signal,
      redact,
      budget: job.budget ?? workspaceBudgetOf(workspace),
      onWait: job.onWait,
      onTurn: (turn) => appendEvents(workspace, header, { type: 'message', ...turn }),
    });
    outcome = {
      result: await verdictFrom(dialogue, evaluation, reviewBrief(evaluation, scope, toolbox.offered), redact),
    };
  } catch (error) {
    if (job.signal.aborted) outcome = failure('CANCELLED', 'The review was cancelled.');
    else if (deadline.aborted)
      outcome = failure('TIMEOUT', `The review ran past its timeout_ms of ${profile.timeoutMs}.`);
    else outcome = failure(ERROR_CODES[codeOf(error) ?? ''] ?? 'AGENT_ERROR', redact(messageOf(error)));
  }
  try {
    await toolbox.close();
  } catch (error) {
    outcome = outcome.result
      ? failure('AGENT_ERROR', messageOf(error))
      : failure(outcome.errorCode, `${outcome.error} ${messageOf(error)}`);
  }
  if (!dialogue) return { ...outcome, provenance };
  appendEvents(workspace, header, { type: 'outcome', outcome });
  return {
    ...outcome,
    ...(Object.keys(dialogue.usage).length > 0 && { usage: dialogue.usage }),
    provenance: { ...provenance, sessionId: header.id, toolCalls: dialogue.toolCalls },
  };
}

async function verdictFrom(
  dialogue: Dialogue,
  evaluation: Eval,
  brief: string,
  redact: (text: string) => string,
): Promise<EvalResult> {
  const first = checkAnswer(evaluation, redact(await dialogue.ask(brief)));
  if (first.result) return first.result;
  const second = checkAnswer(
    evaluation,
    redact(await dialogue.ask(repairRequest(first.problems), { withTools: false })),
  );
  if (second.result) return second.result;
  throw new SignalboxError(
    'invalid-result',
    `The answer was still invalid after one repair: ${second.problems.join('; ')}`,
  );
}
