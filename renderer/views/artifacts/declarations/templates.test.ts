import fc from 'fast-check';
import { expect, it } from 'vitest';
import { tempFolder } from '#core/testing/folders.ts';
import { checkProject } from '#core/verify/project/project.ts';
import {
  declarationFile,
  declarationTemplate,
  evalTemplate,
  nameFor,
  shellFault,
  withoutBasis,
  wordsOf,
} from './templates.ts';

const answers = {
  command: `node "my test.js" --name='a b' C:\\x`,
  instruction: 'Say "why".\nTwice.',
  backend: 'openai',
  model: 'm',
};

it.each([
  ['folder', ''],
  ['folder', 'docs'],
  ['file', 'docs/a.md'],
  ['graph', ''],
])('writes a valid declaration for a %s at "%s", to which any eval can be added', async (place, path) => {
  let text = declarationTemplate('a', place, 'agent', answers);
  for (const kind of ['runtime', 'human', 'agent', 'runtime']) text += evalTemplate(kind, place, answers, text);
  const checked = await checkProject(tempFolder({ 'docs/a.md': '', [declarationFile(place, path)]: text }));
  expect(checked.diagnostics).toBeUndefined();
  expect([...checked.project.evals.keys()]).toEqual(['a/check', 'a/check-2', 'a/review', 'a/review-2', 'a/sign-off']);
  expect(checked.project.evals.get('a/review').payload.instruction).toBe(answers.instruction);
});

it('splits a command at spaces outside quotes, and keeps backslashes', () => {
  expect(wordsOf(answers.command)).toEqual(['node', 'my test.js', '--name=a b', 'C:\\x']);
});

it.each(['a.js; node b.js', 'a&&b', 'a|b', 'a &', 'a >log', 'a $(b)', 'a $HOME', 'a *.js', 'a ~/b', 'X=1 a', 'a "b'])(
  'refuses %s, which only a shell would run as meant',
  (line) => expect(shellFault(line)).toBeDefined(),
);

it.each([answers.command, 'sh -c "a; b | c"', "a '*.js' --x=1 {lib}/b"])('takes %s', (line) => {
  expect(shellFault(line)).toBeUndefined();
});

it('takes basis out of a declaration, but not out of a payload', () => {
  expect(withoutBasis('name = "a"\r\nbasis = true # accepted\r\ntags = []\r\n')).toBe('name = "a"\r\ntags = []\r\n');
  const payload = 'name = "a"\n[evals.e.payload]\nbasis = true\n';
  expect(withoutBasis(payload)).toBe(payload);
});

it('suggests a valid name, or none, for any path', () => {
  expect(nameFor('docs/User guide.md')).toBe('User-guide');
  const isValid = (path) => /^([A-Za-z0-9][\w-]{0,63})?$/.test(nameFor(path));
  fc.assert(fc.property(fc.string({ unit: 'grapheme-ascii', maxLength: 100 }), isValid), { seed: 7 });
});
