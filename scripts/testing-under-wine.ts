// Loaded before each test file under Wine. It skips a test only where Wine lacks something that Windows has.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { beforeEach } from 'vitest';

/** By a part of the test's name. */
const LIMITS: Record<string, string> = {
  'agrees with git': 'Wine has no git',
  'follows folders that are made, moved': 'Wine reports a change in a moved folder under its old name',
};

beforeEach(({ skip, task }) => {
  for (const [name, limit] of Object.entries(LIMITS)) skip(task.name.includes(name), limit);
  fs.symlinkSync = () => skip('Wine makes no symbolic links');
  syncBuiltinESMExports();
});
