import { expect, it } from 'vitest';
import { editWorkflowText, setField } from '#core/domain/editing/operations.ts';
import { parseWorkflow } from '#core/domain/workflow/parse.ts';
import { fieldValue, millisecondsOrText, numberOrText, shapeProblem, withShorthand } from './values.ts';

const TEXT = `mounts: { allow_always: [docs] }
states:
  a:
    triggers: { mail.in: { requires: [id] } }
    tools: { allow: [grep, { tool: ls }] }
    budget: { maxParks: never }
`;
const draftOf = (text) => parseWorkflow(text, 'w').draft;
const set = (text, path, value) => editWorkflowText(text, [withShorthand(draftOf(text), setField(path, value)[0])]);

it.each([
  [['mounts', 'allow_always', 0], 'mount', 'docs', 'access', 'read'],
  [['states', 'a', 'triggers', 'mail.in', 'requires', 0], 'name', 'id', 'type', 'string'],
  [['states', 'a', 'tools', 'allow', 0], 'tool', 'grep', 'paths', ['notes/**']],
])('grows the bare entry at %j into a mapping, and shrinks it back', (entry, key, name, detail, value) => {
  expect(fieldValue(draftOf(TEXT), [...entry, key])).toBe(name);
  const grown = set(TEXT, [...entry, detail], value);
  expect(fieldValue(draftOf(grown), entry)).toEqual({ [key]: name, [detail]: value });
  expect(set(grown, [...entry, detail], undefined)).toBe(TEXT);
});

it('renames an entry in the spelling that it has', () => {
  const tool = (index) => ['states', 'a', 'tools', 'allow', index, 'tool'];
  expect(set(TEXT, tool(0), 'glob')).toBe(TEXT.replace('grep', 'glob'));
  expect(set(TEXT, tool(1), 'glob')).toBe(TEXT.replace('ls }', 'glob }'));
});

it('holds back only the values that the schema refuses, whatever else is wrong in the file', () => {
  const problem = (path, value) => shapeProblem(draftOf(TEXT), setField(['states', 'a', ...path], value)[0]);
  expect(problem(['budget', 'maxTurns'], 3)).toBeUndefined();
  expect(problem(['on_error'], 'nowhere')).toBeUndefined();
  expect(problem(['budget', 'maxTurns'], 0)).toMatch(/1/);
  expect(problem(['requires'], ['Not a name'])).toMatch(/variable name/);
});

it('reads numbers and times as people write them, and guesses at none', () => {
  const grouped = ['1,000', '1 000', '1\u202F000', '1_000', ' 1000 ', '1,000.0'];
  expect(grouped.map(numberOrText)).toEqual(grouped.map(() => 1000));
  const times = { '30s': 30_000, '1.5 min': 90_000, '2H': 7_200_000, '1,500 ms': 1500, 250: 250 };
  expect(Object.keys(times).map(millisecondsOrText)).toEqual(Object.values(times));
  const doubtful = ['1,5', '0,500', '1,00', '1.000', '1,5s', '30 days', 's'];
  expect(doubtful.map(millisecondsOrText)).toEqual(doubtful);
});
