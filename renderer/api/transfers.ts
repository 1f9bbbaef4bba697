import { call } from '../../api/call.ts';

const PART_BYTES = 2 ** 20;

/** Sends a file to the core in parts, and gives the id by which a firing can name it. */
export async function upload(file: Blob): Promise<string> {
  const id = crypto.randomUUID();
  for (let offset = 0; offset === 0 || offset < file.size; offset += PART_BYTES) {
    const part = await file.slice(offset, offset + PART_BYTES).arrayBuffer();
    await call('sessions.upload', { id, size: file.size, offset, base64: new Uint8Array(part).toBase64() });
  }
  return id;
}
