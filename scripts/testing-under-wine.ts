// Loaded before each test file under Wine. It skips a test only where Wine lacks something that Windows has.
import childProcess from 'node:child_process';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { beforeEach } from 'vitest';

const { execFileSync } = childProcess;

beforeEach(({ skip, task }) => {
  skip(task.name.includes('follows folders that are made, moved'), 'Wine gives a moved folder its old name');
  fs.symlinkSync = () => skip('Wine makes no symbolic links');
  childProcess.execFileSync = new Proxy(execFileSync, {
    apply: (run, self, args) => (args[0] === 'git' ? skip('Wine has no git') : Reflect.apply(run, self, args)),
  });
  syncBuiltinESMExports();
});
