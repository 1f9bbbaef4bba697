import assert from 'node:assert/strict';
import { scratch } from '../harness.ts';
import { serve } from './served.ts';
import { count, type Figures, range } from './workspaces.ts';

const declaration = (name: string): string => `name = "${name}"
[evals.check]
title = "It passes"
payload.instruction = "Check."
profile = { kind = "runtime", command = "true", args = [] }`;

/** Artifacts of ten files under one parent, which waits for them all. */
export async function verifying(artifacts: number): Promise<Figures> {
  const files = range(artifacts).flatMap((n) => [
    [`p${n}/index.artf`, declaration(`p${n}`)],
    ...range(10).map((file) => [`p${n}/${file}.txt`, `${n} ${file}`]),
  ]);
  using root = scratch({ 'index.artf': declaration('all'), ...Object.fromEntries(files) });
  using home = scratch();
  await using app = await serve({ cwd: root.path, env: { SIGNALBOX_HOME: home.path } });
  const time = <T>(what: string, work: () => Promise<T>): Promise<T> =>
    app.record(`${what} ${count(artifacts)} Artifacts`, work);
  async function verify(): Promise<string> {
    const { id } = await app.call('runs.start', {});
    assert.equal((await app.call('runs.wait', { id })).status, 'GREEN');
    return id;
  }
  await time('Opening', () => Promise.all([app.call('artifacts.check', {}), app.call('reviews.board', {})]));
  await time('Verifying', verify);
  const id = await time('Reusing the results of', verify);
  await time('Showing a Run of', () => Promise.all([app.call('reviews.run', { id }), app.call('reviews.board', {})]));
  return app.figures;
}
