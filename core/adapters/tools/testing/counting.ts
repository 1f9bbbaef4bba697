import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

export const COUNTING_SERVER = fileURLToPath(new URL('./counting-server.ts', import.meta.url));

/** Node.js, as the app under test can start it. Under Wine, the browser tests' own is Linux's. */
export const NODE_COMMAND = process.env.SIGNALBOX_E2E_NODE ? 'node' : process.execPath;

/** The `.mcp.json` entry of a counting server, with the tools `count`, `count_idempotent`, `hang` and `crash`. */
export function countingServer(countFile = 'count.log') {
  return {
    command: NODE_COMMAND,
    args: [COUNTING_SERVER],
    env: { COUNT_FILE: countFile },
  };
}

/** The calls that reached the server, as `<tool> <id>`. */
export function countedCalls(countFile) {
  return existsSync(countFile) ? readFileSync(countFile, 'utf8').split('\n').slice(0, -1) : [];
}
