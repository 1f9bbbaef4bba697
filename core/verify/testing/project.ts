import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect } from 'vitest';
import { openFolder, tempFolder, writeFiles } from '#core/testing/folders.ts';
import { claimSignOff, listSignOffs, settleSignOff } from '../sign-off/sign-offs.ts';
import { runtime } from './declare.ts';

const noteStart = (name) => `fs.appendFileSync(path.join(process.env.CONTROL, 'starts'), '${name}\\n');`;

/** An eval that notes its start, and is RED if its folder holds a file named `red`. */
export function check(name, options) {
  return runtime(`${noteStart(name)} process.exitCode = +fs.existsSync('red')`, options);
}

/** An eval that notes its start, and then runs until the test lets it go. */
export function held(name, options) {
  const release = `path.join(process.env.CONTROL, '${name}')`;
  const poll = `const code = fs.existsSync(${release}) && fs.readFileSync(${release}, 'utf8'); if (code || !fs.existsSync(process.env.CONTROL)) process.exit(+code)`;
  return runtime(`${noteStart(name)} setInterval(() => { ${poll} }, 10)`, options);
}

/** The folder through which a test sees and steers `check` and `held` evals. */
export function controls() {
  const folder = tempFolder();
  const log = join(folder, 'starts');
  const starts = () => (existsSync(log) ? readFileSync(log, 'utf8').trim().split('\n') : []);
  return {
    env: { CONTROL: folder, SIGNALBOX_HOME: tempFolder() },
    starts,
    started: (...names) => expect.poll(() => starts().sort()).toEqual(names.map(String).sort()),
    release: (name, exitCode = 0) => writeFileSync(join(folder, name), `${exitCode}`),
  };
}

export function statesOf({ requests }) {
  return Object.fromEntries(requests.map(({ evalId, status, errorCode }) => [evalId, errorCode ?? status]));
}

/** A project, opened by a core of its own. `again` opens it, or a copy, as another process with the same state would. */
export function project(files, options = {}, control = controls(), root = tempFolder(files)) {
  const opened = openFolder(root, { ...options, env: { ...control.env, ...options.env } });
  const { call, workspace } = opened;
  const start = async (input = {}) => (await call('runs.start', input)).id;
  const show = (id) => call('runs.show', { id });
  const ended = async (id) => show((await call('runs.wait', { id })).id);
  return {
    ...opened,
    ...control,
    start,
    show,
    ended,
    verify: async (input) => ended(await start(input)),
    reaches: (id, states) => expect.poll(async () => statesOf(await show(id))).toMatchObject(states),
    status: async (input = {}) =>
      Object.fromEntries((await call('artifacts.status', input)).evals.map((one) => [one.id, one])),
    write: (changed) => writeFiles(root, changed),
    again: ({ copy = false, ...others } = {}) =>
      project(files, { ...options, ...others }, control, copy ? undefined : root),
    /** Changes the store behind the product's back, as time would. */
    alterStore: (sql) => new Sqlite(join(control.env.SIGNALBOX_HOME, 'verification.sqlite')).exec(sql).close(),
    signOffs: () => listSignOffs(workspace),
    sign: (id, verdict = 'GREEN', fields = {}) => {
      claimSignOff(workspace, id, 'reviewer');
      return settleSignOff(workspace, id, { reviewer: 'reviewer', verdict, fields });
    },
  };
}

export const only = (id) => ({
  selection: id.includes('/') ? { kind: 'eval', evalId: id } : { kind: 'artifact', artifactId: id },
});
