import { expect, it } from 'vitest';
import { foreignImports, stripImports } from './imports.ts';

it('blanks an allowed import without moving any other text', () => {
  const source = 'import {\r\n  ok,\r\n} from "@archmax-ai/harness/sandbox"; ok()';
  expect(stripImports(source)).toBe(`        \r\n     \r\n${' '.repeat(36)}; ok()`);
  expect(foreignImports(source)).toEqual([]);
});

it.each([
  ['import fs from "node:fs"', 'node:fs'],
  ['import "./helper.js"', './helper.js'],
  ['export * from "other"', 'other'],
  ['import x from "@archmax-ai/harness-extra/x"', '@archmax-ai/harness-extra/x'],
  ['import("@archmax-ai/harness/sandbox")', '@archmax-ai/harness/sandbox'],
])('finds the foreign %s', (statement, specifier) => {
  expect(foreignImports(`const n: number = 1;\n  ${statement}`)).toEqual([{ specifier, line: 2, column: 3 }]);
});

it.each([
  '// import "a"',
  'const text = `\nimport a from "a"`',
  '/import "a"/.test(text)',
  'export default () => Array.from("a")',
  'tools.import("a"); ({ import: "a", from: "b" })',
])('sees no import in %j', (source) => {
  expect([foreignImports(source), stripImports(source)]).toEqual([[], source]);
});
