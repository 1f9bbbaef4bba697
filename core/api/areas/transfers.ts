import * as z from 'zod';
import { MAX_FILE_BYTES } from '#core/domain/session/limits.ts';
import { method } from '../requests/method.ts';
import { receivePart, sendPart } from '../requests/transfers.ts';

const place = z.object({ id: z.uuid(), offset: z.int().min(0) });
const size = z
  .int()
  .min(0)
  .max(MAX_FILE_BYTES, `a file may have at most ${MAX_FILE_BYTES / 2 ** 20} MiB`);

export const methods = {
  /** Takes the next part of a file, under an id of the caller's choosing. `size` is the whole file's. */
  upload: method('operate', place.extend({ size, base64: z.string() }), ({ offset, base64, ...file }, { workspace }) =>
    receivePart(workspace, file, offset, base64),
  ),

  /** The next part of a file that another method has offered. */
  download: method('read', place, ({ id, offset }, { workspace }) => ({ base64: sendPart(workspace, id, offset) })),
};
