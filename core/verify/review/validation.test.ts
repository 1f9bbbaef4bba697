import { expect, it } from 'vitest';
import { checkAnswer } from './validation.ts';

const schemas = {
  passSchema: {
    required: ['summary'],
    patternProperties: { '^x': {} },
    properties: { summary: { type: 'string', minLength: 1 }, notes: { $ref: '#/$defs/notes', default: [] } },
    $defs: { notes: { type: 'array', items: { anyOf: [{ type: 'string' }, { type: 'null' }] } } },
  },
};

it.each([
  ['{"verdict":"GREEN","summary":"ok"}', { verdict: 'GREEN', summary: 'ok' }],
  ['{"summary":"ok","notes":["a",null],"verdict":"GREEN"}', { verdict: 'GREEN', summary: 'ok', notes: ['a', null] }],
  ['```json\n{"verdict":"RED"}\n```\n', { verdict: 'RED' }],
])('accepts %j and adds no defaults', (answer, result) => {
  expect(checkAnswer(schemas, answer)).toEqual({ result });
});

it.each([
  ['GREEN', '/: must be one JSON object, with no text around it'],
  ['It passes: {"verdict":"RED"}', '/: must be one JSON object, with no text around it'],
  ['[]', '/: must be a JSON object'],
  ['{"verdict":"green"}', '/verdict: must be "GREEN" or "RED"'],
  ['{"verdict":"GREEN"}', '/summary: is required'],
  ['{"verdict":"RED","summary":"no"}', '/summary: is not a declared field'],
  ['{"verdict":"GREEN","summary":"ok","xtra":1}', '/xtra: is not a declared field'],
  ['{"verdict":"RED","__proto__":{}}', '/__proto__: is not a declared field'],
  ['{"verdict":"GREEN","summary":"ok","notes":1}', '/notes: must be array'],
])('refuses %s', (answer, problem) => {
  expect(checkAnswer(schemas, answer)).toEqual({ problems: [problem] });
});

it('lists at most five problems', () => {
  const answer = JSON.stringify({ verdict: 'GREEN', summary: '', notes: [1, 2, 3, 4, 5, 6] });
  expect(checkAnswer(schemas, answer).problems).toHaveLength(5);
});

it('bounds the raw answer at 1 MiB, and the result at 256000 characters', () => {
  const sized = (length) => JSON.stringify({ verdict: 'GREEN', summary: 'é'.repeat(length - 32) });
  expect(checkAnswer(schemas, sized(256_000)).result).toBeDefined();
  expect(checkAnswer(schemas, sized(256_001)).problems[0]).toMatch('longer than 256000');
  expect(checkAnswer(schemas, `{"verdict":"RED"}${' '.repeat(1 << 20)}`).problems[0]).toMatch('1 MiB');
});
