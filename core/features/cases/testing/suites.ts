import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { loopback } from '#core/adapters/tools/testing/loopback.ts';
import { edges, scenario, START } from '#core/engine/testing/scenario.ts';
import { writeFiles } from '#core/testing/folders.ts';

export const TESTS = 'workflows/main/tests';

/** An agent drafts, a person decides, and the agent closes. */
export const REVIEW = {
  instructions: 'Draft and close.',
  tests: { judge: {} },
  states: {
    draft: { ...START, instructions: 'Draft.', transitions: edges('review') },
    review: { type: 'human', instructions: 'Decide.', transitions: edges('done', 'draft') },
    done: {},
  },
};

export const ONE_STATE = { instructions: 'Help.', tests: { judge: {} }, states: { work: START } };

/** The text of a case. */
export function caseText(steps, more = {}) {
  return stringify({ title: 'A case', description: 'What it shows.', ...more, steps });
}

/** A scenario whose workflow has `cases`, by id: each a list of steps, or the text of its file. */
export async function suite(spec, cases, replies = [], options = {}) {
  const files = Object.entries(cases).map(([id, steps]) => [
    `${TESTS}/${id}.test.yaml`,
    typeof steps === 'string' ? steps : caseText(steps),
  ]);
  const opened = await scenario(spec, replies, {
    ...options,
    files: { ...Object.fromEntries(files), ...options.files },
  });
  const runAll = (mode = 'live', more = {}) => opened.call('cases.run', { workflow: 'main', mode, ...more });
  return {
    ...opened,
    runAll,
    /** The result of the first case. */
    run: async (mode) => (await runAll(mode)).results[0],
    read: (path) => readFileSync(join(opened.root, path), 'utf8'),
    write: (written) => writeFiles(opened.root, written),
    respecify: (changed) => writeFiles(opened.root, { 'workflows/main/workflow.yaml': stringify(changed) }),
  };
}

/** A loopback server that answers `text`, and the grant that lets `http_request` reach it. */
export async function webServer(text) {
  let count = 0;
  const url = `${(await loopback((_request, response) => response.end(text, () => count++))).url}/rates`;
  return { url, grant: { tool: 'http_request', args: { url: [url] } }, requests: () => count };
}
