import { randomUUID } from 'node:crypto';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { service } from '#core/platform/scope.ts';
import type { Workspace } from '#core/workspace/core.ts';

// A file crosses the API in parts, since a large one in a single message would hold up the thread that parses it.

const ABANDONED_MS = 60_000;
const PART_BYTES = 2 ** 20;

/** A file that waits to be downloaded. */
export interface Offer {
  id: string;
  size: number;
}

interface Transfer {
  content: Buffer;
  /** How much of `content` is there. */
  filled: number;
  expiry: NodeJS.Timeout;
}

const transfersOf = service((_workspace: Workspace) => new Map<string, Transfer>());

function begin(workspace: Workspace, id: string, content: Buffer, filled: number): Transfer {
  const transfers = transfersOf(workspace);
  const transfer = { content, filled, expiry: setTimeout(() => transfers.delete(id), ABANDONED_MS).unref() };
  transfers.set(id, transfer);
  return transfer;
}

export function receivePart(workspace: Workspace, { id, size }: Offer, offset: number, base64: string): void {
  const transfer = transfersOf(workspace).get(id) ?? begin(workspace, id, Buffer.alloc(size), 0);
  if (transfer.filled !== offset) throw lost();
  transfer.filled += transfer.content.write(base64, offset, 'base64');
  transfer.expiry.refresh();
}

/** A file that has been uploaded whole. It can be taken once. */
export function takeUpload(workspace: Workspace, id: string): Buffer {
  const { content } = whole(workspace, id);
  transfersOf(workspace).delete(id);
  return content;
}

export function offer(workspace: Workspace, { buffer, byteOffset, byteLength }: Uint8Array): Offer {
  const id = randomUUID();
  begin(workspace, id, Buffer.from(buffer, byteOffset, byteLength), byteLength);
  return { id, size: byteLength };
}

/** The part that begins at `offset`, in base64. The last one ends the offer. */
export function sendPart(workspace: Workspace, id: string, offset: number): string {
  const { content, expiry } = whole(workspace, id);
  if (offset + PART_BYTES < content.length) expiry.refresh();
  else transfersOf(workspace).delete(id);
  return content.toString('base64', offset, offset + PART_BYTES);
}

function whole(workspace: Workspace, id: string): Transfer {
  const transfer = transfersOf(workspace).get(id);
  if (!transfer || transfer.filled < transfer.content.length) throw lost();
  return transfer;
}

function lost(): SignalboxError {
  return new SignalboxError('transfer-lost', 'Part of the file did not arrive. Try again.');
}
