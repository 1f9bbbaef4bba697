import { once } from 'node:events';
import { chownSync, globSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa, execaSync } from 'execa';
import pg from 'pg';
import which from 'which';

/** Where PostgreSQL's server programs are. Debian keeps them off the PATH. */
export function postgresPrograms(): string | undefined {
  if (process.platform === 'win32') return undefined;
  const initdb = which.sync('initdb', { nothrow: true }) ?? globSync('/usr/lib/postgresql/*/bin/initdb').at(-1);
  return initdb && dirname(initdb);
}

export interface PostgresServer extends AsyncDisposable {
  readonly pid: number;
  /** Makes an empty database, and gives its address. */
  newDatabase(): Promise<string>;
  /** Stops as in a crash, and starts again. */
  restart(): Promise<void>;
}

/** A server of its own in a temporary folder. Only a `durable` one waits for the disk. */
export async function startPostgres({ durable = false, host = '127.0.0.1' } = {}): Promise<PostgresServer> {
  const programs = postgresPrograms();
  if (!programs) throw new Error("PostgreSQL's server programs are not installed.");
  const data = mkdtempSync(join(tmpdir(), 'signalbox-postgres-'));
  // It refuses to run as root.
  const id = (flag: string): number => Number(execaSync('id', [flag, 'nobody']).stdout);
  const user = process.getuid?.() === 0 ? { uid: id('-u'), gid: id('-g') } : undefined;
  if (user) chownSync(data, user.uid, user.gid);
  const run = execa({ ...user, cwd: data });
  await run(join(programs, 'initdb'), ['-D', data, '-U', 'signalbox', '-E', 'UTF8', '--no-locale', '--no-sync']);
  writeFileSync(join(data, 'pg_hba.conf'), 'host all all samenet trust\n');

  const probe = createServer().listen(0, host);
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  const address = `postgres://signalbox@${host}:${port}`;
  const flags = ['-D', data, '-h', host, '-p', String(port), '-k', '', '-N', '200', ...(durable ? [] : ['-F'])];

  async function ask(statement: string): Promise<void> {
    const client = new pg.Client(`${address}/postgres`);
    await client.connect();
    await client.query(statement).finally(() => client.end());
  }

  async function start(): Promise<{ pid: number; stop(): Promise<unknown> }> {
    const child = run(join(programs!, 'postgres'), flags, { reject: false, killSignal: 'SIGQUIT' });
    const isUp = (): Promise<boolean> =>
      ask('').then(
        () => true,
        () => false,
      );
    while (!(await isUp())) {
      if (child.nodeChildProcess.exitCode !== null)
        throw new Error(`PostgreSQL did not start: ${(await child).stderr}`);
      await sleep(25);
    }
    return { pid: child.pid!, stop: () => (child.kill(), child) };
  }

  let server = await start();
  let databases = 0;
  return {
    get pid() {
      return server.pid;
    },
    async newDatabase() {
      const name = `workspace${++databases}`;
      await ask(`CREATE DATABASE ${name}`);
      return `${address}/${name}`;
    },
    async restart() {
      await server.stop();
      server = await start();
    },
    async [Symbol.asyncDispose]() {
      await server.stop();
      rmSync(data, { recursive: true, force: true });
    },
  };
}
