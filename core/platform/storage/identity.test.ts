import { cpSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { tempFolder } from '#core/testing/folders.ts';
import { identityOf } from './files.ts';

it("keeps a folder's identity through changes and a rename, and gives a copy another", async () => {
  const root = tempFolder({ 'a/file': '' });
  const before = identityOf(join(root, 'a'));
  await sleep(20);
  writeFileSync(join(root, 'a/more'), '');
  renameSync(join(root, 'a'), join(root, 'b'));
  cpSync(join(root, 'b'), join(root, 'copy'), { recursive: true, preserveTimestamps: true });
  expect(identityOf(join(root, 'b'))).toBe(before);
  expect(identityOf(join(root, 'copy'))).not.toBe(before);
});
