import { expect, it } from 'vitest';
import { formIn } from './bodies.ts';

const read = (text) => formIn(Buffer.from(text), 'application/x-www-form-urlencoded');

it('tells a form with brackets in its names from JSON', async () => {
  expect((await read('items[0]=a')).fields).toEqual({ 'items[0]': 'a' });
  for (const json of ['{"a":"b=c"}', '["b=c"]']) expect(await read(json)).toBeUndefined();
});

it('refuses a field in another encoding, rather than lose its letters', async () => {
  await expect(read('name=M%FCller')).rejects.toThrow('not UTF-8');
  expect((await read('name=M%C3%BCller%EF%BF%BD')).fields.name).toBe('Müller\uFFFD');
});
