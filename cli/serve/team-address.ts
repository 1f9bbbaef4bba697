import { readFileSync } from 'node:fs';
import { createSecureContext } from 'node:tls';
import { messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { isLoopback } from '#core/domain/resources/urls.ts';
import type { TeamOptions } from '#core/workspace/settings/team.ts';

export interface TeamAddress {
  host: string;
  port: number;
  /** Unset, it is `localhost` on the port that is listened on. */
  publicUrl?: URL;
  tls?: { cert: Buffer; key: Buffer };
}

function refuse(message: string): never {
  throw new SignalboxError('usage', message);
}

/** Refuses whatever would let a sign-in or a decision cross a network in clear. */
export function teamAddressOf({ listen = '', publicUrl, cert, key }: TeamOptions): TeamAddress {
  const [, host = '', port] = /^(\[[\da-f:]+\]|[\w.-]+):(\d{1,5})$/i.exec(listen.trim()) ?? [];
  if (!URL.canParse(`http://${host}:${port}`))
    refuse(`Give where to listen as host:port, such as 127.0.0.1:7446, not "${listen}".`);
  if (!cert !== !key) refuse('Give both a certificate and its key, or neither.');
  const isLocal = isLoopback(`http://${host}`);
  if (!isLocal && !cert)
    refuse(
      `Plain HTTP is served on loopback only. For ${host}, give a certificate and its key, or listen on 127.0.0.1 behind a proxy that does HTTPS.`,
    );
  if (cert && !publicUrl) refuse('Give the public URL that the certificate is for.');
  return {
    host: host.replace(/^\[|\]$/g, ''),
    port: Number(port),
    publicUrl: publicUrl ? originOf(publicUrl, { needsHttps: !!cert }) : undefined,
    tls: cert && key ? readCertificate(cert, key) : undefined,
  };
}

function originOf(text: string, { needsHttps }: { needsHttps: boolean }): URL {
  const url = URL.parse(text.trim());
  if (!url || url.href !== `${url.origin}/` || !/^https?:$/.test(url.protocol))
    refuse(`Give the public URL with no path, such as https://signalbox.example.com, not "${text}".`);
  if (url.protocol === 'http:' && (needsHttps || !isLoopback(url.href)))
    refuse(`The public URL must begin with https://. Plain HTTP is for loopback only.`);
  return url;
}

function readCertificate(certPath: string, keyPath: string): TeamAddress['tls'] {
  try {
    const tls = { cert: readFileSync(certPath), key: readFileSync(keyPath) };
    createSecureContext(tls);
    return tls;
  } catch (error) {
    return refuse(`Cannot use the certificate ${certPath} with the key ${keyPath}: ${messageOf(error)}`);
  }
}
