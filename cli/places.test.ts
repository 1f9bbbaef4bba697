// Workspaces in the places, and with the line ends, that they have on users' computers.
import { globSync, mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join, parse } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { copySamples } from '#core/features/samples/samples.ts';
import { INSTALLATION } from '#core/platform/installation.ts';
import { tempFolder, writeFiles } from '#core/testing/folders.ts';
import { signalbox } from './testing/signalbox.ts';

const isWindows = process.platform === 'win32';
const asShare = (path) => path.replace(/^(\w):/, String.raw`\\localhost\$1$$`);

/** A workflow that copies a file from one mount to another, by way of its session's folder. */
async function expectToCopy({ root, mount, name = 'a.txt' }) {
  writeFiles(mount, { [`in/${name}`]: 'ж', 'out/.keep': '' });
  writeFiles(root, {
    'signalbox.toml': `[mounts.in]\npath = '${join(mount, 'in')}'\n[mounts.out]\npath = '${join(mount, 'out')}'\nwritable = true\n`,
    'workflows/copy/workflow.yaml': `
runtime: { engine: archmax-harness, version: '3' }
mounts: { allow_always: [in, { mount: out, access: read_write }] }
tools: { allow_always: [read_file, write_file] }
states:
  copy: { type: code, triggers: { manual: }, script: scripts/copy.js }
`,
    'workflows/copy/scripts/copy.js': `export default async ({ tools }) => {
      await tools.writeFile({ file_path: 'scratchpad/${name}', content: await tools.readFile({ file_path: 'in/${name}' }) });
      await tools.writeFile({ file_path: 'out/${name}', content: await tools.readFile({ file_path: 'scratchpad/${name}' }) });
    }`,
  });
  const home = tempFolder();
  // Under Wine, this loads what gives the real path of a long one.
  const env = { NODE_OPTIONS: process.env.NODE_OPTIONS };
  const { stderr, exitCode } = await signalbox(['run', 'copy', 'Go.', '--root', root], { root: home, home, env });
  expect(exitCode, stderr).toBe(0);
  expect(readFileSync(join(mount, 'out', name), 'utf8')).toBe('ж');
}

it('works on files whose paths are over 260 characters', async () => {
  await expectToCopy({ root: tempFolder(), mount: tempFolder(), name: `${'folder/'.repeat(35)}a.txt` });
});

it.runIf(isWindows)('works on a network share, with a mount on one', async () => {
  await expectToCopy({ root: asShare(tempFolder()), mount: asShare(tempFolder()) });
});

it.runIf(isWindows)('works with a mount on another drive', async ({ skip }) => {
  const root = tempFolder();
  skip(parse(root).root === parse(INSTALLATION).root, 'the checkout and the temporary folder are on one drive');
  mkdirSync(join(INSTALLATION, 'test-results'), { recursive: true });
  const mount = mkdtempSync(join(INSTALLATION, 'test-results', 'mount-'));
  onTestFinished(() => rmSync(mount, { recursive: true }));
  await expectToCopy({ root, mount });
});

it("passes the samples' cases in a checkout made with core.autocrlf", async () => {
  const root = tempFolder();
  copySamples(root);
  for (const file of globSync('**/*', { cwd: root }).map((name) => join(root, name))) {
    if (statSync(file).isFile() && !file.endsWith('.pdf'))
      writeFileSync(file, readFileSync(file, 'utf8').replaceAll(/\r?\n/g, '\r\n'));
  }
  const { stdout, stderr, exitCode } = await signalbox(['test', '--all', '--replay'], { root });
  expect(exitCode, stdout + stderr).toBe(0);
});
