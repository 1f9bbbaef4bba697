import { globSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { tempWorkspace, writeFiles } from '#core/testing/folders.ts';
import { pdfOf, textAt } from '../../../documents/testing/samples.ts';
import { fileTools } from '../testing/file-tools.ts';

function setUp(files, mounts = { help: 'help' }) {
  const { root, core, workspace } = tempWorkspace(files);
  const { call } = fileTools(workspace, mounts);
  const found = async (query, args = {}, context = {}) =>
    (await call('search', { query, ...args }, context)).split('\n').filter((line) => line.startsWith('/'));
  return { root, core, call, found };
}

it('ranks passages by their words in any order and form, with file, line and page', async () => {
  const { call, found } = setUp({
    'help/billing.md': 'A password is not needed to pay.',
    'help/account.md': `${'Welcome.\n'.repeat(80)}\n# Passwords\nResetting one takes a minute.`,
    'help/guide.pdf': pdfOf([textAt(50, 700, 'Cover'), textAt(50, 700, 'Warranty terms')]),
    'help/old.txt': Buffer.from('M\xFCller', 'latin1'),
  });
  expect(await found('How do I reset my password?', { limit: 2 })).toEqual([
    '/help/account.md:82',
    '/help/billing.md:1',
  ]);
  expect(await call('search', { query: 'warranty' })).toBe(
    "/help/guide.pdf:4 (Page 2 of 2)\n  Warranty terms\n[Not searched in full: '/help/old.txt' is not UTF-8 text, and its bytes do not say what it is. Use grep, with encoding.]",
  );
  expect(await found('billing')).toEqual(['/help/billing.md:1']);
  expect(await found('"pay" NEAR( * -x: ^ OR')).toEqual(['/help/billing.md:1']);
});

it('finds words in any script', async () => {
  const queries = {
    '忘记密码时可以重置。': '重置密码',
    パスワードを再設定します: '再設定',
    '비밀번호를 바꾸세요': '비밀번호는',
    วิธีเปลี่ยนรหัสผ่านของคุณ: 'รหัสผ่าน',
    'Сброс ПАРОЛЯ': 'пароль',
    'पासवर्ड बदलें': 'पासवर्ड',
    'كَلِمَة السر': 'كلمة',
    'نامه\u200Cها': 'نامه',
    'Straße in Besançon': 'besancon STRASSE',
  };
  const { found } = setUp(Object.fromEntries(Object.keys(queries).map((text, n) => [`help/${n}`, text])));
  for (const [n, query] of Object.values(queries).entries())
    expect([query, await found(query)]).toEqual([query, [`/help/${n}:1`]]);
});

it('follows edits, new folders, renames and removals by itself', async () => {
  const { root, call, found } = setUp({ 'help/a.md': 'pear' });
  const sees = (query, paths) => expect.poll(() => found(query)).toEqual(paths);
  await sees('pear', ['/help/a.md:1']);
  writeFiles(root, { 'help/a.md': 'fig', 'help/.env': 'fig', 'help/z.md': '\nfig tree' });
  await sees('fig', ['/help/a.md:1', '/help/z.md:2']);
  writeFiles(root, { 'help/a.md': 'plum', 'help/new/b.md': 'pear' });
  await sees('pear', ['/help/new/b.md:1']);
  renameSync(join(root, 'help/new'), join(root, 'help/moved'));
  await sees('pear', ['/help/moved/b.md:1']);
  rmSync(join(root, 'help/moved'), { recursive: true });
  expect(await found('pear')).toEqual([]);
  await call('write_file', { file_path: 'help/c.md', content: 'pear' });
  expect(await found('pear')).toEqual(['/help/c.md:1']);
});

it('shows only what the caller may read, and keeps no session file', async () => {
  const many = Array.from({ length: 300 }, (_, n) => [`help/${n}.md`, 'pear pear']);
  const { core, call, found } = setUp(
    {
      ...Object.fromEntries(many),
      'help/z.md': 'one ripe pear',
      'help/.env': 'pear',
      'help/bad.pdf': 'x',
      'sessions/other/a': 'pear',
      'far/a': 'pear',
    },
    { help: 'help', far: { source: 'far', searchable: false } },
  );
  await call('write_file', { file_path: 'note.md', content: 'pear quince' });
  const context = { isVisible: (path) => !/\d|bad/.test(path) };
  expect(await call('search', { query: 'pear' }, context)).toBe(
    '/note.md:1\n  pear quince\n/help/z.md:1\n  one ripe pear',
  );
  expect(await found('pear', { path: 'far' })).toEqual(['/far/a:1']);
  const stored = globSync(join(core.home, 'search/*'))
    .map((file) => readFileSync(file, 'latin1'))
    .join();
  expect([stored.includes('ripe'), stored.includes('quince')]).toEqual([true, false]);
});
