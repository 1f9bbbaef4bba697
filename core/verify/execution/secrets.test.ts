import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { tempFolder, tempWorkspace } from '#core/testing/folders.ts';
import { MaskedLog } from './secrets.ts';

it('masks each secret and keeps every other byte, wherever the chunks divide a stream', () => {
  const env = { A_TOKEN: 'k-0123-k-0123', B_KEY: '-----KEY\nпароль\n-----', PIN_SECRET: '1234567890' };
  const { workspace } = tempWorkspace({ '.env': 'C_TOKEN=from-the-file' }, { env });
  const secrets = [...Object.values(env), JSON.stringify(env.B_KEY).slice(1, -1), 'from-the-file'];
  const filler = fc.constantFrom(Buffer.from([0xff, 0]), Buffer.from(' k-01 '), Buffer.from('ж\n'), Buffer.from(' k'));
  const folder = tempFolder();
  let count = 0;
  const property = fc.property(
    fc.array(fc.oneof(filler, fc.constantFrom(...secrets))),
    fc.integer({ min: 1, max: 40 }),
    (parts, size) => {
      const path = join(folder, `${count++}`);
      const stream = Buffer.concat(parts.map((part) => Buffer.from(part)));
      {
        using log = new MaskedLog(workspace, path);
        for (let at = 0; at < stream.length; at += size) log.write(stream.subarray(at, at + size));
      }
      const masked = parts.map((part) => (typeof part === 'string' ? Buffer.from('[redacted]') : part));
      expect(readFileSync(path)).toEqual(Buffer.concat(masked));
    },
  );
  fc.assert(property, { seed: 1 });
});
