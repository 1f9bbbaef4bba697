import fc from 'fast-check';
import { expect, it } from 'vitest';
import { readYaml } from '../workflow/yaml.ts';
import { parseJson } from './json.ts';
import { tomlValueOf } from './toml.ts';

it('keeps the digits of any integer in JSON, YAML and TOML', () => {
  fc.assert(
    fc.property(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), fc.string(), (id, text) => {
      const json = `{"id":${id},"list":[${id},${JSON.stringify(`${text} ${id}`)},0.5]}`;
      const written = [parseJson(json), readYaml(json, 'a.yaml').value].map((value) => JSON.stringify(value));
      expect([...written, JSON.stringify(tomlValueOf(`id = ${id}`))]).toEqual([json, json, `{"id":${id}}`]);
    }),
    { seed: 12 },
  );
});

it('gives a number wherever one is exact, or a fraction is written', () => {
  expect(parseJson('[9007199254740991, 9007199254740992, 12345678901234567.5, 1e30]')).toEqual([
    2 ** 53 - 1,
    2n ** 53n,
    Number('12345678901234567.5'),
    1e30,
  ]);
});
