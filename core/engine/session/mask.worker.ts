import { parentPort, workerData } from 'node:worker_threads';
import { maskedBytes, redactor } from '#core/platform/masks.ts';

export interface Masking {
  content: Uint8Array;
  secrets: ReadonlySet<string>;
}

// Answers with the masked content, or with nothing when it holds no secret.
const { content, secrets }: Masking = workerData;
const masked = maskedBytes(content, redactor(secrets));
const own = masked === content ? undefined : new Uint8Array(masked);
parentPort?.postMessage(own, own && [own.buffer]);
