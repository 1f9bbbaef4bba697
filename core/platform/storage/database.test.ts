import { join } from 'node:path';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import { tempFolder } from '#core/testing/folders.ts';
import { Database } from './database.ts';

it('lets two processes create the same database at the same instant', async () => {
  const script = `const { Database } = require(${JSON.stringify(join(import.meta.dirname, 'database.ts'))});
    const [self, other] = process.argv.slice(1);
    for (let n = 0; n < 60; n++) {
      fs.writeFileSync(self + n, '');
      while (!fs.existsSync(other + n));
      try {
        new Database(n + '.db', ['CREATE TABLE t (x)'])[Symbol.dispose]();
      } catch (error) {
        console.log(error.message);
      }
    }`;
  const cwd = tempFolder();
  const rivals = ['ab', 'ba'].map(([self, other]) => execa(process.execPath, ['-e', script, self, other], { cwd }));
  expect((await Promise.all(rivals)).map(({ stdout }) => stdout)).toEqual(['', '']);
});

it('migrates an older database, wholly or not at all', () => {
  const path = join(tempFolder(), 'a.db');
  const first = 'CREATE TABLE t (a); INSERT INTO t VALUES (1)';
  new Database(path, [first])[Symbol.dispose]();
  expect(() => new Database(path, [first, 'ALTER TABLE t ADD b; nonsense'])).toThrow('nonsense');
  using db = new Database(path, [first, 'ALTER TABLE t ADD b DEFAULT 2']);
  expect(db.sql('SELECT * FROM t').all()).toEqual([{ a: 1, b: 2 }]);
});

it('syncs in full for the writes that ask, past the cache of the drive', () => {
  using db = new Database(join(tempFolder(), 'a.db'), []);
  const settings = () => db.sql('SELECT * FROM pragma_synchronous, pragma_fullfsync').get();
  expect(db.write(settings, { sync: true })).toEqual({ synchronous: 2, fullfsync: 1 });
  expect(db.write(settings)).toEqual({ synchronous: 1, fullfsync: 1 });
});
