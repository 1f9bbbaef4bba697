import { promisify } from 'node:util';
import { brotliCompress, constants, gzip } from 'node:zlib';
import type { Asset } from '#core/platform/assets.ts';

const ENCODERS = {
  // The higher level would take seconds for the editor's files.
  br: (body: Asset['body']) =>
    promisify(brotliCompress)(body, { params: { [constants.BROTLI_PARAM_QUALITY]: body.length < 1e6 ? 10 : 6 } }),
  gzip: (body: Asset['body']) => promisify(gzip)(body),
};

/** The files in `/assets/` are named after their content, so each is compressed once. */
const kept = new Map<string, Promise<Asset['body']>>();

/** One of the window's files, for a browser on the other side of a network. */
export async function compressed(path: string, asset: Asset, accepted = ''): Promise<Asset> {
  const encoding = (['br', 'gzip'] as const).find((name) => accepted.split(/\s*,\s*/).includes(name));
  if (!encoding || asset.status !== 200 || !/^\/assets\/.*\.(m?js|css)$/.test(path)) return asset;
  const key = `${encoding} ${path}`;
  if (!kept.has(key)) kept.set(key, ENCODERS[encoding](asset.body));
  const body = await kept.get(key)!;
  return { ...asset, body, headers: { ...asset.headers, 'content-encoding': encoding, vary: 'accept-encoding' } };
}
