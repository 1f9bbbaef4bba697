import { CATALOG, workflowOf } from '../../workflow/testing/specs.ts';
import { judgeCall } from '../calls.ts';

export const policyOf = (spec, more) => ({ workflow: workflowOf(spec), catalog: CATALOG, ...more });
export const START = { state: 'start', caller: 'agent', variables: {} };
export const V3 = { runtime: { version: '3' } };
export const allow = (...entries) => ({ start: { tools: { allow: entries } } });
export const forbid = (...entries) => ({ start: { tools: { forbid: entries } } });

export function judge(policy, tool, args = {}, more = {}) {
  return judgeCall(policy, { ...START, tool, args, ...more });
}
