import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import mime from 'mime/lite';
import { INSTALLATION } from './installation.ts';

/** Inline styles are for Monaco and React Flow. Nothing here lets the window reach another host. */
const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "worker-src 'self'",
  "font-src 'self'",
  "connect-src 'self'",
  "style-src 'self' 'unsafe-inline'",
  "img-src 'self' data: blob:",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ');

/** No segment begins with a dot, and nothing is decoded, so a match cannot leave the folder. */
const ASSET_PATH = /^(\/[\w-][\w.-]*)+$/;

export interface Asset {
  status: 200 | 404;
  headers: Record<string, string>;
  body: Uint8Array<ArrayBuffer> | string;
}

/** A file of the built window, as both `serve` and the desktop app's protocol answer for it. */
export async function readAsset(pathname: string): Promise<Asset> {
  const path = pathname === '/' ? '/index.html' : pathname;
  const body =
    ASSET_PATH.test(path) && (await readFile(join(INSTALLATION, 'out/renderer', path)).catch(() => undefined));
  return {
    status: body ? 200 : 404,
    body: body || 'Not found',
    headers: {
      'content-type': (body && mime.getType(path)) || 'text/plain',
      'content-security-policy': CONTENT_SECURITY_POLICY,
      'cache-control': body && path.startsWith('/assets/') ? 'max-age=31536000, immutable' : 'no-store',
      'cross-origin-opener-policy': 'same-origin',
      'cross-origin-resource-policy': 'same-origin',
      'referrer-policy': 'no-referrer',
      'x-content-type-options': 'nosniff',
    },
  };
}
