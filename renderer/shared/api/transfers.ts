import type { Offer } from '#core/api/requests/transfers.ts';
import { call } from './call.ts';

const PART_BYTES = 2 ** 20;

/** Sends a file to the core in parts, and gives the id by which a request can name it. */
export async function upload(file: Blob): Promise<string> {
  const id = crypto.randomUUID();
  for (let offset = 0; offset === 0 || offset < file.size; offset += PART_BYTES) {
    const part = await file.slice(offset, offset + PART_BYTES).arrayBuffer();
    await call('transfers.upload', { id, size: file.size, offset, base64: new Uint8Array(part).toBase64() });
  }
  return id;
}

export async function fetchOffer({ id, size }: Offer): Promise<Blob> {
  let file = new Blob();
  while (file.size < size) {
    const { base64 } = await call('transfers.download', { id, offset: file.size });
    file = new Blob([file, Uint8Array.fromBase64(base64)]);
  }
  return file;
}
