import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

export const COUNTING_SERVER = join(import.meta.dirname, 'counting-server.ts');

/** The `.mcp.json` entry of a counting server, with the tools `count`, `count_idempotent`, `hang` and `crash`. */
export function countingServer(countFile = 'count.log') {
  return { command: process.execPath, args: [COUNTING_SERVER], env: { COUNT_FILE: countFile } };
}

/** The calls that reached the server, as `<tool> <id>`. */
export function countedCalls(countFile) {
  return existsSync(countFile) ? readFileSync(countFile, 'utf8').split('\n').slice(0, -1) : [];
}
