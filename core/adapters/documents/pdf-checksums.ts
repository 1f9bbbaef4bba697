import { constants, inflateSync } from 'node:zlib';
import { MAX_UNPACKED_MB } from './limits.ts';

const COMPRESSED = /\/Filter\s*\[?\s*(\/ASCII85Decode\s*)?\/FlateDecode/;

/** Each compressed stream of a PDF has a checksum. The library checks none, and a flipped bit can change an amount. */
export function failsChecksum(bytes: Uint8Array): boolean {
  const file = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString('latin1');
  if (file.includes('/Encrypt')) return false;
  return file.split('endstream').some((object) => {
    const start = object.search(/stream[\r\n ]/);
    const head = object.slice(object.lastIndexOf('obj', start) + 1, Math.max(0, start));
    const [isCompressed, isSpelled] = COMPRESSED.exec(head) ?? [];
    if (!isCompressed || /\/Subtype\s*\/Image/.test(head)) return false;
    const data = object.slice(start + 'stream'.length).trim();
    try {
      // Some programs leave the checksum out, so an early end is no damage.
      const options = { finishFlush: constants.Z_SYNC_FLUSH, maxOutputLength: MAX_UNPACKED_MB * 2 ** 20 };
      inflateSync(isSpelled ? fromAscii85(data) : Buffer.from(data, 'latin1'), options);
      return false;
    } catch (error) {
      return (error as NodeJS.ErrnoException).code === 'Z_DATA_ERROR';
    }
  });
}

function fromAscii85(text: string): Buffer {
  const digits = text.replaceAll(/\s|~>$/g, '').replaceAll('z', '!!!!!');
  const bytes = Buffer.alloc(Math.ceil(digits.length / 5) * 4);
  for (let at = 0; at < digits.length; at += 5) {
    const group = Buffer.from(digits.slice(at, at + 5).padEnd(5, 'u'), 'latin1');
    bytes.writeUInt32BE(group.reduce((sum, digit) => sum * 85 + digit - 33, 0) >>> 0, (at / 5) * 4);
  }
  return bytes.subarray(0, Math.floor((digits.length * 4) / 5));
}
