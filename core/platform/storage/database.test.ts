import { join } from 'node:path';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import { tempFolder } from '#core/testing/folders.ts';

it('lets two processes create the same database at the same instant', async () => {
  const script = `const { openDatabase } = require(${JSON.stringify(join(import.meta.dirname, 'database.ts'))});
    const [self, other] = process.argv.slice(1);
    for (let n = 0; n < 60; n++) {
      fs.writeFileSync(self + n, '');
      while (!fs.existsSync(other + n));
      try {
        openDatabase(n + '.db', ['CREATE TABLE t (x)']).close();
      } catch (error) {
        console.log(error.message);
      }
    }`;
  const cwd = tempFolder();
  const rivals = ['ab', 'ba'].map(([self, other]) => execa(process.execPath, ['-e', script, self, other], { cwd }));
  expect((await Promise.all(rivals)).map(({ stdout }) => stdout)).toEqual(['', '']);
});
