import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import type { Page } from '@playwright/test';
import { QUIET_ENV, scratch } from '../harness.ts';
import type { Grid } from './grid.ts';

export type Zoom = 'fit' | 'full size';

/** A running editor that shows a grid. */
export interface Editor extends AsyncDisposable {
  url: string;
  /** The graph is open once each selector matches this many elements, and `cover` is gone. */
  drawn: Record<string, number>;
  cover?: string;
  /** The centre node, and the background. */
  node: string;
  empty: string;
  panButton: 'left' | 'middle';
  /** Brings the centre node within reach of the pointer. */
  prepare?(page: Page): Promise<void>;
}

export async function listen(server: Server): Promise<number> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}

export async function reactFlow(peers: string, graph: Grid, zoom: Zoom): Promise<Editor> {
  const script = `require('esbuild').buildSync({ entryPoints: ['react-flow-app.jsx'], bundle: true, minify: true, jsx: 'automatic', outdir: 'out' })`;
  execFileSync(process.execPath, ['--input-type=commonjs', '-e', script], { cwd: peers });
  const built = (extension: string): string => readFileSync(join(peers, 'out', `react-flow-app.${extension}`), 'utf8');
  const files = new Map([
    ['/app.js', ['text/javascript', `window.graph = ${JSON.stringify(graph)};${built('js')}`]],
    ['/app.css', ['text/css', built('css')]],
  ]);
  const page =
    '<!doctype html><link rel=stylesheet href=app.css><body style="margin:0"><div id=root style="height:100vh"></div><script src=app.js></script>';
  const server = createServer(({ url = '' }, response) => {
    const [type, body] = files.get(url) ?? ['text/html', page];
    response.setHeader('content-type', type!).end(body);
  });
  const port = await listen(server);
  return {
    url: `http://127.0.0.1:${port}/${zoom === 'fit' ? '?fit' : ''}`,
    drawn: { '.react-flow__node:not([style*="hidden"])': graph.nodes.length, '.react-flow__edge': graph.edges.length },
    node: `.react-flow__node[data-id="${graph.centre.id}"]`,
    empty: '.react-flow__pane',
    panButton: 'left',
    [Symbol.asyncDispose]: async () => server.close().closeAllConnections(),
  };
}

declare const RED: { actions: { invoke(action: string): void } };

export async function nodeRed(peers: string, graph: Grid, zoom: Zoom): Promise<Editor> {
  const probe = createServer();
  const port = await listen(probe);
  await probe[Symbol.asyncDispose]();
  const outgoing = Map.groupBy(graph.edges, ({ source }) => source);
  const flow = graph.nodes.map((node) => {
    const wires = [outgoing.get(node.id)?.map(({ target }) => target) ?? []];
    return { ...node, z: 'tab', type: 'change', name: `State ${node.id}`, rules: [], wires };
  });
  const settings = {
    uiHost: '127.0.0.1',
    uiPort: port,
    flowFile: 'flows.json',
    telemetry: { enabled: false, updateNotification: false },
    externalModules: { palette: { allowInstall: false } },
    editorTheme: { tours: false, palette: { catalogues: [] } },
  };
  const folder = scratch({
    'flows.json': JSON.stringify([{ id: 'tab', type: 'tab', label: 'Flow' }, ...flow]),
    'settings.cjs': `module.exports = ${JSON.stringify(settings)}`,
  });
  const args = ['--no-telemetry', '-u', folder.path, '-s', join(folder.path, 'settings.cjs')];
  const child = spawn(process.execPath, [join(peers, 'node_modules', 'node-red', 'red.js'), ...args], {
    env: QUIET_ENV,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  await new Promise((resolve, reject) => {
    child.stdout.on('data', (chunk) => String(chunk).includes('Started flows') && resolve(undefined));
    child.on('exit', () => reject(new Error('Node-RED did not start.')));
  });
  return {
    url: `http://127.0.0.1:${port}/`,
    drawn: { '.red-ui-flow-node-group': graph.nodes.length, '.red-ui-flow-link': graph.edges.length },
    cover: '#red-ui-loading-progress',
    node: `#${graph.centre.id} .red-ui-flow-node`,
    empty: '.red-ui-workspace-chart-background, .red-ui-workspace-chart-grid rect',
    panButton: 'middle',
    prepare: (page) =>
      page.evaluate(
        ({ fit, x, y }) => {
          if (fit) RED.actions.invoke('core:zoom-fit');
          else document.getElementById('red-ui-workspace-chart')?.scrollTo(x - innerWidth / 2, y - innerHeight / 2);
        },
        { ...graph.centre, fit: zoom === 'fit' },
      ),
    async [Symbol.asyncDispose]() {
      child.kill();
      await once(child, 'exit');
      folder[Symbol.dispose]();
    },
  };
}
