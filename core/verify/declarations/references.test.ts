import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { tempFolder } from '#core/testing/folders.ts';
import { loadProject } from '../project/project.ts';
import { evalScope, resolveArgv, resolveCommand, resolveInput, resolvePath } from '../project/scope.ts';
import { artf, runtime } from '../testing/declare.ts';
import { parseOperand, scanReferences, splitTemplate } from './references.ts';

const namesIn = (text) => scanReferences(text).map(({ name }) => name);

it.each([
  ['{a} and {b}/x.txt', ['a', 'b']],
  ['\\{a} ${a} {{a}} { a } {"k": "{a}"} {} {-a}', []],
  ['\\\\{a} \\\\\\{b}', ['a']],
  ['{a} { never closed {b}', ['a']],
  ['{ "}" {x} } {b}', ['b']],
  ["it's {a}", ['a']],
  ['{ \\} {x} } {b}', ['b']],
])('finds the references in %s', (text, names) => expect(namesIn(text)).toEqual(names));

it('scans megabytes of braces and backslashes in one pass', () => {
  for (const unit of ['{', '\\', '{"', '\\{}', '}']) expect(namesIn(`{a}${unit.repeat(1_000_000)}`)).toEqual(['a']);
});

const noise = fc
  .array(fc.constantFrom(...'{}\\$"\'`/.:=ж'.split(''), 'a', '{a}', '{a}/', '--f=', '..'), { maxLength: 14 })
  .map((parts) => parts.join(''));

it('finds only whole, ordered references, and no operand that leaves its Artifact', () => {
  const property = fc.property(noise, (text) => {
    let from = 0;
    for (const { name, start, end } of scanReferences(text)) {
      expect([text.slice(start, end), start >= from]).toEqual([`{${name}}`, true]);
      from = end;
    }
    let operand;
    try {
      operand = parseOperand(text);
    } catch (error) {
      expect(error.code).toBe('bad-reference');
    }
    if (!operand) return;
    expect(`${operand.prefix}{${operand.name}}${operand.path && '/'}${operand.path}`).toBe(text);
    expect(`${join('/base', operand.path)}/`.replaceAll('\\', '/')).toMatch(/^\/base\//);
  });
  fc.assert(property, { seed: 7, numRuns: 5000 });
});

it('reads doubled braces in a template as literal ones', () => {
  const property = fc.property(noise, (text) => {
    const parts = splitTemplate(text.replace(/[{}]/g, '$&$&'));
    expect(parts.map((part) => part.text).join('')).toBe(text);
  });
  fc.assert(property, { seed: 7, numRuns: 500 });
});

it('resolves paths, operands and commands inside the scope only', async () => {
  const root = tempFolder({
    'app/index.artf': artf('app', { e: runtime('', { needs: ['logo'] }) }),
    'app/src/part/index.artf': artf('part'),
    'app/src/part/a.txt': '',
    'lib/index.artf': artf('lib'),
    'art/logo.png': '',
    'art/logo.png.artf': artf('logo'),
    'art/tool': '',
  });
  symlinkSync(join(root, 'lib'), join(root, 'app/link'), 'junction');
  const project = await loadProject(root);
  const scope = evalScope(project, project.evals.get('app/e'));
  const [app, logo] = [scope.get('app'), scope.get('logo')];

  expect([...scope.keys()]).toEqual(['app', 'logo', 'part']);
  expect(resolveInput(project, app, 'src/part/a.txt')).toMatchObject({
    artifact: { name: 'part' },
    path: 'a.txt',
    type: 'file',
  });
  expect(resolveArgv(project, scope, ['--in={app}/src', '{logo}', '\\{app}'])).toEqual([
    `--in=${join(root, 'app/src')}`,
    join(root, 'art/logo.png'),
    '\\{app}',
  ]);
  expect(() => resolveArgv(project, scope, ['{lib}'])).toThrow('outside');
  expect(() => resolveInput(project, app, 'link/index.artf')).toThrow('symbolic link');
  expect(() => resolvePath(project, logo, 'tool')).toThrow('not part of');
  for (const path of ['../lib', '/etc', 'a//b', 'a\\b', 'c:d', 'a\n', 'x'.repeat(4097)]) {
    expect(() => resolvePath(project, app, path)).toThrow('not a logical path');
  }
  expect(resolveCommand(project, logo, './tool')).toBe(join(root, 'art/tool'));
  expect(() => resolveCommand(project, app, '../art/tool')).toThrow('not a logical path');
});
