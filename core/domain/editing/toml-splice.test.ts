import fc from 'fast-check';
import { parse } from 'smol-toml';
import { expect, it } from 'vitest';
import { renameTomlKey, spliceToml } from './toml-splice.ts';

const STYLES = [
  '# Ours\n[schedules.a]\n  cron   = "1" # why\n\n[schedules.a.variables]\nx = 1\n\n# Caps\n[limits]\nusd = 1\n',
  '\uFEFF# Ours\r\nschedules.a.cron = "1"\r\nschedules.a.variables.x = 1\r\n# Caps\r\nlimits.usd = 1',
  '# Ours\n[schedules]\na = { cron = "1", variables = { x = 1 } }\n# Caps\n[limits]\nusd = 1\n',
  '# Ours\nschedules = { a = {\n  cron = "1", # why\n  variables.x = 1 # and\n} }\n# Caps\nlimits = { usd = 1 }\n',
];
const read = (text) => JSON.parse(JSON.stringify(parse(text.replace(/^\uFEFF/, ''))));

it('changes only the bytes of a value', () => {
  for (const text of STYLES) expect(spliceToml(text, ['schedules', 'a', 'cron'], '2')).toBe(text.replace('"1"', '"2"'));
});

it.each([
  [['a', 'n'], 2, "a = {s='x',  n=2, t={ k = 0x10 }}"],
  [['a', 's'], 'y', "a = {s='y',  n=1_000, t={ k = 0x10 }}"],
  [['a', 's'], undefined, 'a = {n=1_000, t={ k = 0x10 }}'],
  [['a', 't'], undefined, "a = {s='x',  n=1_000}"],
  [['a', 't'], { k: 16, l: true }, "a = {s='x',  n=1_000, t={ k = 0x10, l = true }}"],
])('changes only the key %j of an inline table', (path, value, expected) => {
  expect(spliceToml("a = {s='x',  n=1_000, t={ k = 0x10 }}", path, value)).toBe(expected);
});

it('renames a key wherever it is spelled, and no other of that name', () => {
  for (const text of [...STYLES, `[schedules.'a']\n[schedules."a".x]\n`]) {
    const renamed = text.replaceAll(/\ba\b/g, 'b');
    expect(renameTomlKey(`${text}\n[a.a]\na = "a"`, ['schedules', 'a'], 'b')).toBe(`${renamed}\n[a.a]\na = "a"`);
  }
});

it('gives the file back as it was once an added table is removed', () => {
  const added = spliceToml(
    spliceToml(STYLES[0], ['watches', 'in box', 'path'], 'C:\\in'),
    ['watches', 'in box', 'glob'],
    '*',
  );
  expect(added).toBe(`${STYLES[0]}\n[watches."in box"]\npath = "C:\\\\in"\nglob = "*"\n`);
  expect(spliceToml(added, ['watches', 'in box'], undefined)).toBe(STYLES[0]);
});

it('makes any run of edits in any style, and keeps the rest', () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'ж', '"', '\\', '\n', '#', '\x7f', '😀', "'") });
  const edit = fc.record({
    name: fc.constantFrom('a', 'b.c'),
    key: fc.constantFrom('cron', 'message', 'variables', undefined),
    value: fc.option(fc.oneof(text, fc.integer(), fc.record({ list: fc.array(text), 'o k': fc.boolean() })), {
      nil: undefined,
    }),
  });
  fc.assert(
    fc.property(fc.constantFrom(...STYLES), fc.array(edit), (start, edits) => {
      let file = start;
      for (const { name, key, value } of edits) {
        const { schedules: before = {} } = read(file);
        file = spliceToml(file, key ? ['schedules', name, key] : ['schedules', name], key && value);
        const { schedules: after = {}, limits } = read(file);
        const other = name === 'a' ? 'b.c' : 'a';
        expect({ ...after[name] }).toEqual(key ? { ...before[name], [key]: value } : {});
        expect([after[other], limits]).toEqual([before[other], { usd: 1 }]);
        expect(file).toMatch(/# Ours[^]*# Caps/);
        expect(file).not.toMatch(start.includes('\r') ? /(?<!\r)\n/ : /\r/);
      }
    }),
    { seed: 4, numRuns: 300 },
  );
});
