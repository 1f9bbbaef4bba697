import { stringify } from 'smol-toml';
import { NODE_COMMAND } from '#core/adapters/tools/testing/counting.ts';

/** The text of a declaration. */
export function artf(name, evals = {}, rest = {}) {
  return stringify({ name, ...rest, evals });
}

/** A runtime eval that runs a Node script. `needs` are the Artifacts that its instruction references. */
export function runtime(script = '', { needs = [], args = [], timeout_ms, ...rest } = {}) {
  const profile = { kind: 'runtime', command: NODE_COMMAND, args: ['-e', script, ...args], timeout_ms };
  return { title: 'It works', profile, payload: instruction(needs), ...rest };
}

export function human({ needs = [], ...rest } = {}) {
  return { title: 'It is approved', profile: { kind: 'human' }, payload: instruction(needs), ...rest };
}

export function agent({ needs = [], profile = {}, ...rest } = {}) {
  const full = { kind: 'agent', backend: 'openai', model: 'small', ...profile };
  return { title: 'It reads well', profile: full, payload: instruction(needs), ...rest };
}

function instruction(needs) {
  return { instruction: `Check it. ${needs.map((name) => `{${name}}`).join(' ')}` };
}
