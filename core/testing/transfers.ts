import type { ApiCaller } from '../api/contract.ts';

const PART_BYTES = 2 ** 20;

/** Uploads as the window does, and gives the id. */
export async function upload(call: ApiCaller, content: Buffer): Promise<string> {
  const id = crypto.randomUUID();
  for (let offset = 0; offset === 0 || offset < content.length; offset += PART_BYTES) {
    const base64 = content.toString('base64', offset, offset + PART_BYTES);
    await call('transfers.upload', { id, size: content.length, offset, base64 });
  }
  return id;
}

export async function exportText(call: ApiCaller, session: string): Promise<string> {
  const { id, size } = await call('archive.export', { session });
  const file = Buffer.alloc(size);
  for (let offset = 0; offset < size;)
    offset += file.write((await call('transfers.download', { id, offset })).base64, offset, 'base64');
  return file.toString();
}

export async function importText(call: ApiCaller, text: string): Promise<{ sessionId: string }> {
  return call('archive.import', { upload: await upload(call, Buffer.from(text)) });
}
