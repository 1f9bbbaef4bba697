import { existsSync, globSync, readFileSync, realpathSync, renameSync } from 'node:fs';
import { join, posix } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import { INSTALLATION } from '#core/platform/installation.ts';
import { tempFolder, writeFiles } from '#core/testing/folders.ts';
import { loadProject } from '#core/verify/project/project.ts';
import { evalScope } from '#core/verify/project/scope.ts';
import { signalbox } from '../cli/testing/signalbox.ts';

const root = realpathSync.native(INSTALLATION);
const IMPORT = /^(?:import|export)(?! type)[^;']*?from '([#.][^']+)'|import\('([#.][^']+)'\)/gm;

function withImports(files) {
  const all = new Set(files);
  for (const file of all) {
    for (const [, named, dynamic] of readFileSync(join(root, file), 'utf8').matchAll(IMPORT)) {
      const path = named ?? dynamic;
      const imported = path.startsWith('#') ? path.slice(1) : posix.join(posix.dirname(file), path);
      if (existsSync(join(root, imported))) all.add(imported);
    }
  }
  return [...all];
}

it("the repository's declarations are valid", async () => {
  expect(await signalbox(['config', 'check'], { root, home: tempFolder() })).toMatchObject({ exitCode: 0 });
});

it('every unit test has an eval, which lapses with all that the test imports', async () => {
  const project = await loadProject(root);
  const tests = globSync('{core,cli,electron,renderer,docs}/**/*.test.{ts,tsx}', { cwd: root }).map((file) =>
    file.replaceAll('\\', '/'),
  );
  const unrun = new Set(tests);
  for (const evaluation of project.artifacts.get('signalbox').evals) {
    const [, words = ''] = evaluation.profile.args[1].split('vitest run ');
    const [folders, ...excluded] = words.split(' --exclude ');
    const isIn = (file, places) => places.some((place) => place !== '' && file.startsWith(place));
    const own = tests.filter((file) => isIn(file, folders.split(' ')) && !isIn(file, excluded));
    const covered = [...evalScope(project, evaluation).values()].flatMap(({ path, fingerprint }) =>
      fingerprint.kind === 'script' ? fingerprint.args : path,
    );
    const isCovered = (file) => covered.some((path) => `${file}/`.startsWith(`${path}/`));
    expect(
      withImports(own).filter((file) => !isCovered(file)),
      evaluation.id,
    ).toEqual([]);
    for (const file of own) unrun.delete(file);
  }
  expect([...unrun]).toEqual([]);
});

it("the fingerprint script notices a file's content and its name", async () => {
  const cwd = tempFolder({ 'a/b/c': '1' });
  const script = fileURLToPath(import.meta.resolve('./fingerprint.js'));
  const digest = async () => (await execa(process.execPath, [script, 'a'], { cwd })).stdout;
  const digests = [await digest(), await digest()];
  writeFiles(cwd, { 'a/b/c': '2' });
  digests.push(await digest());
  renameSync(join(cwd, 'a/b/c'), join(cwd, 'a/b/d'));
  digests.push(await digest());
  expect(digests.map((each) => digests.indexOf(each))).toEqual([0, 0, 2, 3]);
});
