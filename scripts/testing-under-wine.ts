// Loaded before each test file under Wine. It skips a test only where Wine lacks something that Windows has.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { beforeEach } from 'vitest';

/** By a part of the test's name. */
const LIMITS: Record<string, string> = {
  'agrees with git': 'Wine has no git',
  'paths are over 260': 'Wine cannot give the real path of such a file',
  'follows folders that are made, moved': 'Wine watches only the subfolders that were made after the watch began',
  'says nothing of .git': 'Wine watches only the subfolders that were made after the watch began',
};

beforeEach(({ skip, task }) => {
  for (const [name, limit] of Object.entries(LIMITS)) skip(task.name.includes(name), limit);
  fs.symlinkSync = () => skip('Wine makes no symbolic links');
  syncBuiltinESMExports();
});
