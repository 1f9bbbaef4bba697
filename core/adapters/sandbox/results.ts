import { isObject, jsonAsText } from '#core/domain/basics/json.ts';
import type { ScriptError, ScriptResult } from './types.ts';

const DEFAULT_REASONS = { ok: 'ok', correct: 'correction requested', veto: 'vetoed by hook' };

export interface HookVerdict {
  /** `error` is a hook that failed or gave no readable verdict. */
  verdict: keyof typeof DEFAULT_REASONS | 'error';
  reason: string;
}

/** `TypeError: not a function (line 3)`, for a person. */
export function describeScriptError({ name, message, line }: ScriptError): string {
  return `${name}: ${message}${line === undefined ? '' : ` (line ${line})`}`;
}

/** What the model is told of an `archmax_eval` or `archmax_run`. */
export function formatScriptResult(result: ScriptResult): string {
  const lines = [...result.console];
  if (!result.ok) lines.push(`${result.error.name}: ${result.error.message}`);
  else if (typeof result.value === 'string') lines.push(`→ ${result.value}`);
  else if (result.value !== undefined) lines.push(`→ ${JSON.stringify(result.value, null, 2)}`);
  return lines.join('\n') || '(no output)';
}

export function verdictOf(result: ScriptResult): HookVerdict {
  if (!result.ok) return { verdict: 'error', reason: describeScriptError(result.error) };
  const { value } = result;
  if (value === false) return { verdict: 'veto', reason: 'precondition not met' };
  if (typeof value !== 'object' || value === null) return { verdict: 'ok', reason: DEFAULT_REASONS.ok };
  if (isObject(value) && (value.verdict === 'ok' || value.verdict === 'correct' || value.verdict === 'veto')) {
    return { verdict: value.verdict, reason: jsonAsText(value.reason ?? '') || DEFAULT_REASONS[value.verdict] };
  }
  // Keys only: the values may be data that the agent is not meant to see.
  const shape = isObject(value) ? `an object with the keys [${Object.keys(value).join(', ')}]` : 'an array';
  return { verdict: 'error', reason: `The hook returned ${shape}. Return ok(), correct(reason) or veto(reason).` };
}
