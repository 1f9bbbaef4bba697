import { expect, it } from 'vitest';
import { failsChecksum } from './pdf-checksums.ts';

it('finds each altered letter of a stream that is spelled in ASCII', () => {
  const data = 'GQ@gW!:KkR<$3SfF_r6U2(9YIC*5rE-SGU+';
  const fails = (text) =>
    failsChecksum(Buffer.from(`1 0 obj <</Filter [ /ASCII85Decode /FlateDecode ]>>\nstream\n${text}~>endstream`));
  expect(fails(data)).toBe(false);
  for (let at = 10; at < 30; at++)
    expect(fails(`${data.slice(0, at)}${data[at] === 'A' ? 'B' : 'A'}${data.slice(at + 1)}`)).toBe(true);
});
