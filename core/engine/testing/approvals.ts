import { join } from 'node:path';
import { countedCalls, countingServer } from '#core/adapters/tools/testing/counting.ts';
import { advance, calls, edges, scenario, START, systemOf, together, write } from './scenario.ts';

const SPEC = {
  tools: { allow_always: ['mail__count'] },
  states: {
    work: { ...START, after: { script: 'hooks/check.js' }, transitions: edges('review') },
    review: { type: 'human', instructions: 'Check.', transitions: edges('done') },
    done: null,
  },
};

/** Each session writes its id, passes a hook, waits for a decision, and then makes one MCP call. */
export function approvals() {
  const reply = (request) => {
    const [id, last] = [request.messages[1].content, request.messages.at(-1).content];
    if (systemOf(request).includes('Current state: work')) return together(write('id.txt', id), advance('review'));
    return last.startsWith('[decision]') ? calls('mail__count', { id }) : 'Noted.';
  };
  const files = {
    '.mcp.json': JSON.stringify({ mcpServers: { mail: countingServer() } }),
    'workflows/main/hooks/check.js': `(await tools.readFile({ file_path: 'id.txt' })) === args.messages[0].text`,
  };
  return scenario(SPEC, reply, { files });
}

export const idsUpTo = (count) => Array.from({ length: count }, (_, n) => `job-${n}`);
export const sent = (s) => countedCalls(join(s.root, 'count.log')).sort();
