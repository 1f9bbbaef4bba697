import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { service } from '#core/platform/scope.ts';
import type { Core, Workspace } from '#core/workspace/core.ts';
import { SESSIONS_FOLDER } from '../project/ignore-rules.ts';
import * as caches from './caches.ts';
import { Connection, splitRequestId } from './connection.ts';
import * as executions from './executions.ts';
import * as holds from './holds.ts';
import * as retention from './retention.ts';
import * as runs from './runs.ts';
import * as signOffs from './sign-offs.ts';

const QUERIES = { ...runs, ...executions, ...holds, ...signOffs, ...caches, ...retention };

type WithoutConnection<Query> = Query extends (connection: Connection, ...args: infer Args) => infer Result
  ? (...args: Args) => Result
  : never;
type Queries = { [Name in keyof typeof QUERIES]: WithoutConnection<(typeof QUERIES)[Name]> };

/** All that may be done with Runs, results and sign-offs. Neither SQL nor the connection leaves this folder. */
export interface Store extends Queries, Pick<Connection, 'owner' | 'changes' | 'write'>, Disposable {
  /** The database's file. */
  path: string;
  /** Where an execution keeps its logs and output. */
  folderOf(requestId: string): string;
  /** As `write`, and what was written survives a power cut. */
  writeDurably(work: () => void): void;
  /** Whatever `read` reads is of one moment. */
  atOneMoment<T>(read: () => T): T;
  /** Differs after another process has written. */
  dataVersion(): unknown;
}

export const storeOf = service(({ home }: Core): Store => {
  const connection = new Connection(home);
  const { path, owner, changes } = connection;
  const queries = Object.entries<CallableFunction>(QUERIES).map(([name, query]) => [
    name,
    (...args: unknown[]) => query(connection, ...args),
  ]);
  return {
    ...(Object.fromEntries(queries) as Queries),
    path,
    owner,
    changes,
    folderOf: (requestId) => join(home, 'runs', ...splitRequestId(requestId).map(String)),
    write: (work, options) => connection.write(work, options),
    writeDurably: (work) => connection.write(work, { sync: true }),
    atOneMoment: (read) => connection.snapshot(read),
    dataVersion: () => connection.othersVersion,
    [Symbol.dispose]: () => connection[Symbol.dispose](),
  };
});

/** Refuses a state directory whose files would be discovered or hashed as a project's. */
export function checkStateDirectory({ root, core }: Workspace): void {
  const home = realPathOf(core.home);
  if ((home + sep).startsWith(join(root, SESSIONS_FOLDER, sep))) return;
  for (let folder = home, above = ''; folder !== above; above = folder, folder = dirname(folder)) {
    if (folder === root || existsSync(join(folder, 'index.artf')) || existsSync(join(folder, '.artf'))) {
      throw new SignalboxError(
        'bad-state-directory',
        `The state directory ${core.home} lies inside the project at ${folder}. Choose one outside it with --state-dir or SIGNALBOX_HOME.`,
      );
    }
  }
}

function realPathOf(path: string): string {
  if (existsSync(path)) return realpathSync.native(path);
  return dirname(path) === path ? path : join(realPathOf(dirname(path)), basename(path));
}
