import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Grid } from './grid.ts';
import { listen } from './peers.ts';
import type { Editor, Zoom } from './peers.ts';
import { signalbox } from './signalbox.ts';

const STEP_MS = 100;

/** Signalbox during a session that goes to and fro between two states near the centre, ten times a second. */
export async function signalboxInSession(graph: Grid, zoom: Zoom): Promise<Editor> {
  const centre = graph.nodes.indexOf(graph.centre);
  const [first, second] = [`n${centre + 1}`, `n${centre + 2}`];
  let steps = 0;
  const model = createServer((request, response) => {
    const args = JSON.stringify({ to: steps++ % 2 === 0 ? second : first, reason: 'Next.' });
    const call = { id: `call_${steps}`, type: 'function', function: { name: 'archmax_advance', arguments: args } };
    const body = { choices: [{ message: { role: 'assistant', tool_calls: [call] }, finish_reason: 'tool_calls' }] };
    request.resume();
    void sleep(STEP_MS).then(() => response.setHeader('content-type', 'application/json').end(JSON.stringify(body)));
  });
  const env = {
    ARCHMAX_API_BASE_URL: `http://127.0.0.1:${await listen(model)}/v1`,
    ARCHMAX_API_KEY: 'none',
    ARCHMAX_MODEL: 'bench',
  };
  const edges = [...graph.edges, { source: second, target: first, label: 'back' }];
  const editor = await signalbox({ ...graph, edges }, zoom, { start: first, env });
  return {
    ...editor,
    async prepare(page) {
      await page.getByRole('button', { name: 'Run', exact: true }).click();
      await page.getByRole('dialog').getByLabel('Message').fill('Go.');
      await page.getByRole('dialog').getByRole('button', { name: 'Start' }).click();
      await page.getByRole('region', { name: 'Session', exact: true }).waitFor();
      await sleep(1000);
      await editor.prepare?.(page);
    },
    async [Symbol.asyncDispose]() {
      await editor[Symbol.asyncDispose]();
      model.close().closeAllConnections();
      if (steps < 10) throw new Error(`The session stopped after ${steps} steps.`);
    },
  };
}
