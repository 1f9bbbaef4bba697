// node scripts/store-fixtures.ts <version>, after a build: stores what this version writes, and the answers that it gives
// from that, in core/platform/storage/fixtures/<version>. Run it once for each release that changes a stored format, and
// keep the earlier ones.
// With the path of an earlier release's bin/signalbox.js after the version, it adds only that one's unfinished workspace.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { packedFolder } from '#core/testing/stored-folders.ts';
import { forgetBuild } from './stored-formats/answers.ts';
import { runSamples } from './stored-formats/samples.ts';
import { fillStores } from './stored-formats/stores.ts';
import { leaveUnfinished } from './stored-formats/unfinished.ts';

const [version, earlier] = process.argv.slice(2);
if (!version) throw new Error('Name the version, such as 0.2.0.');
const fixture = join(import.meta.dirname, '../core/platform/storage/fixtures', version);
const scratch = join(tmpdir(), 'signalbox-fixture');
const [root, home] = [join(scratch, 'project'), join(scratch, 'state')];
const clear = (): void => rmSync(scratch, { recursive: true, force: true });
const pack = (name: string): void => writeFileSync(join(fixture, name), packedFolder(scratch), { flag: 'wx' });

if (!earlier) mkdirSync(fixture);
clear();
await leaveUnfinished(resolve(earlier ?? join(import.meta.dirname, '../bin/signalbox.js')), root, home);
forgetBuild(home);
pack('unfinished.br');
if (!earlier) {
  await fillStores(scratch, root, home);
  pack('stores.br');
  clear();
  await runSamples(fixture, root, home);
}
clear();
