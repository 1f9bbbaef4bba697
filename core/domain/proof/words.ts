import type { Caller } from '../kernel/policy.ts';
import type { RouteStep } from './graph.ts';

const CALLERS: Record<Caller, string> = {
  agent: 'the agent',
  script: "the agent's script",
  hook: 'the hook',
  rubric: 'the hook',
  code: 'the script',
  grader: 'the grader',
};

/** One line of a route. */
export function describeStep(step: RouteStep): string {
  const { state, to, name, caller = 'agent', hook, args = {}, variables } = step;
  const who = `In '${state}', ${CALLERS[caller]}${hook ? ` '${hook}'` : ''}`;
  const given = Object.keys(args).length > 0 ? ` ${JSON.stringify(args)}` : '';
  const when = variables ? `, when the variables are ${JSON.stringify(variables)}` : '';
  switch (step.kind) {
    case 'trigger':
      return `The trigger '${name}' starts ${step.workflow} in '${state}'`;
    case 'advance':
      return to === undefined ? `${who} finishes` : `${who} advances to '${to}'`;
    case 'decision':
      return `In '${state}', a person chooses "${name}", which leads to '${to}'`;
    case 'expiry':
      return `In '${state}', nobody decides in time, and the expiry leads to '${to}'`;
    case 'on_error':
      return `'${state}' fails, and on_error leads to '${to}'`;
    case 'reset':
      return `${who} resets to '${to}'`;
    case 'turn':
      return `The turn ends, and a later one opens in '${to}'`;
    case 'pass':
      return `The hook '${name}' passes`;
    case 'objection':
      return `The hook '${name}' does not pass`;
    case 'return':
      return `The sub-workflow ends, and '${state}' goes on`;
    case 'read':
      return `${who} reads with ${name}${given}${when}`;
    case 'delegate':
    case 'call':
      return `${who} calls ${name}${given}${when}`;
  }
}
