import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { LAUNCHER, QUIET_ENV, scratch } from '../harness.ts';
import type { Grid } from './grid.ts';
import type { Editor, Zoom } from './peers.ts';

function workflowOf({ nodes, edges, centre }: Grid, zoom: Zoom, start: string): string {
  const outgoing = Map.groupBy(edges, ({ source }) => source);
  const states = nodes.map(({ id, x, y }, index) => [
    `  ${id}:`,
    `    title: State ${id}`,
    ...(id === start ? ['    triggers: { manual: }'] : []),
    `    instructions: Do the work of step ${index}, then move on.`,
    '    transitions:',
    ...(outgoing.get(id) ?? []).map(({ target, label }) => `      - { to: ${target}, description: ${label} }`),
    `    metadata: { x: ${x}, y: ${y} }`,
  ]);
  const view = `metadata: { canvas: { zoom: 1, pan: { x: ${280 - centre.x}, y: ${320 - centre.y} } } }`;
  return ['instructions: Keep going.', ...(zoom === 'fit' ? [] : [view]), 'states:', ...states.flat(), ''].join('\n');
}

/** `signalbox serve` on a new workspace that holds the grid as a workflow. */
export async function signalbox(
  graph: Grid,
  zoom: Zoom,
  { start = 'n0', env }: { start?: string; env?: NodeJS.ProcessEnv } = {},
): Promise<Editor> {
  const folder = scratch({ 'workspace/workflows/grid/workflow.yaml': workflowOf(graph, zoom, start) });
  const server = spawn(process.execPath, [LAUNCHER, 'serve', '--port', '0'], {
    cwd: join(folder.path, 'workspace'),
    env: { ...QUIET_ENV, ...env, SIGNALBOX_HOME: join(folder.path, 'home') },
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const [url] = (await once(createInterface(server.stdout), 'line')) as [string];
  return {
    url: `${url}#/workflows/grid`,
    drawn: { [`.graph[data-nodes="${graph.nodes.length}"]`]: 1 },
    node: `.react-flow__node[data-id="${graph.centre.id}"]`,
    empty: '.react-flow__pane',
    // What looks like background may be a painted state, which the left button would drag.
    panButton: 'middle',
    // Zoomed out, the graph is a bitmap, and only the state under the pointer is an element.
    async prepare(page) {
      const at = await page.locator('.react-flow__viewport').evaluate((viewport, { x, y }) => {
        const { left, top } = viewport.getBoundingClientRect();
        const { a: scale } = new DOMMatrix(viewport.style.transform);
        return { x: left + (x + 100) * scale, y: top + (y + 40) * scale };
      }, graph.centre);
      await page.mouse.move(at.x, at.y);
    },
    async [Symbol.asyncDispose]() {
      server.kill();
      await once(server, 'exit');
      folder[Symbol.dispose]();
    },
  };
}
