// Loaded before each test file under Wine. It skips a test only where Wine lacks something that Windows has.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { beforeEach } from 'vitest';

beforeEach(({ skip }) => {
  fs.symlinkSync = () => skip('Wine makes no symbolic links');
  syncBuiltinESMExports();
});
