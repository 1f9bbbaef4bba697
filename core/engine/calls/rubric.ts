import type { HookVerdict } from '#core/adapters/sandbox/results.ts';
import { isObject, jsonWithin } from '#core/domain/basics/json.ts';
import { HOOK_HISTORY } from '#core/domain/session/limits.ts';
import type { AssistantMessage, ToolDefinition } from '#core/domain/session/model.ts';
import { historyOf } from '#core/domain/session/transcript.ts';
import type { Hook, State } from '#core/domain/workflow/spec.ts';
import type { Runner } from '../session/runner.ts';
import { converseAside } from './side-conversation.ts';

const MAX_CALLS = 20;
const VERDICTS = ['ok', 'correct', 'veto'] as const;

const VERDICT_TOOL: ToolDefinition = {
  name: 'submit_verdict',
  description:
    'Give your verdict, which ends the grading. ok passes; correct sends the work back with your reason; veto refuses it.',
  inputSchema: {
    type: 'object',
    properties: { verdict: { type: 'string', enum: [...VERDICTS] }, reason: { type: 'string' } },
    required: ['verdict', 'reason'],
  },
};

export async function grade(
  runner: Runner,
  key: string,
  state: State,
  hook: Extract<Hook, { kind: 'rubric' }>,
): Promise<HookVerdict> {
  const { session } = runner;
  const reply = await converseAside(runner, {
    key,
    caller: 'rubric',
    model: hook.model,
    system: hook.instructions,
    opening: JSON.stringify({
      userRequest: session.messages.findLast(({ role }) => role === 'user')?.text ?? '',
      history: historyOf(session, HOOK_HISTORY).map(({ role, text, toolCalls }) => ({
        role,
        content: text,
        toolCalls,
      })),
      state: state.slug,
      phase: hook.phase,
    }),
    maxCalls: MAX_CALLS,
    answerTool: VERDICT_TOOL,
  });
  return reply
    ? verdictIn(reply)
    : { verdict: 'error', reason: `The rubric gave no verdict in ${MAX_CALLS} model calls.` };
}

/** The verdict of the tool call, or of JSON in the text. What cannot be read never passes. */
function verdictIn({ text, toolCalls }: AssistantMessage): HookVerdict {
  const call = toolCalls?.find(({ name }) => name === VERDICT_TOOL.name);
  const answer = call?.args ?? jsonWithin(text);
  const verdict = isObject(answer) && VERDICTS.find((word) => word === answer.verdict);
  if (verdict) return { verdict, reason: (typeof answer.reason === 'string' && answer.reason) || verdict };
  const said = call ? (call.malformedArgs ?? JSON.stringify(call.args)) : text;
  return { verdict: 'veto', reason: `The rubric's answer could not be read: ${said.slice(0, 200)}` };
}
