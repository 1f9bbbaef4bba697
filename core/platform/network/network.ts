import { once } from 'node:events';
import type { Agent, ClientRequest, IncomingMessage } from 'node:http';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { getOrMake } from '#core/domain/basics/maps.ts';
import { isLoopback } from '#core/domain/resources/urls.ts';
import type { Environment } from '../environment.ts';
import { type Scope, service } from '../scope.ts';
import { readText } from '../storage/files.ts';
import { NetworkError } from './failures.ts';

/** The system would try an unreachable address for minutes. */
const CONNECT_LIMIT_MS = 10_000;
/** Servers and firewalls drop idle connections unannounced, and a request lost that way has an unknown outcome. */
const IDLE_LIMIT_MS = 4000;

/** The variables that say how this computer reaches the network. */
export const NETWORK_VARIABLE = /^((HTTPS?|NO)_PROXY|SIGNALBOX_CA_FILE|NODE_EXTRA_CA_CERTS)$/i;

/** Only the process's own variables count, so that no folder's `.env` can route a key elsewhere. */
interface Computer extends Scope {
  env: Environment;
  host: { systemProxyFor?(url: string): Promise<string | undefined> };
}

export interface Outgoing {
  method: string;
  headers: Record<string, string>;
  /** Its pieces are written as they are, with no copy. */
  body?: readonly Uint8Array[];
  signal?: AbortSignal;
  /** How long the server may send nothing, before it fails with the code `SILENCE`. With none, `signal` alone ends it. */
  silenceMs?: number;
  connectMs?: number;
}

/** The one way out: kept-alive connections, through the user's proxy, trusting the system's certificates. */
class Network implements Disposable {
  readonly #computer: Computer;
  readonly #agents = new Map<string, Agent>();
  #hasCertificates = false;

  constructor(computer: Computer) {
    this.#computer = computer;
  }

  /**
   * Resolves once an answer of any status begins, and follows no redirect. Throws `NetworkError`. Aborting closes the
   * connection, also later. `node:http` costs a third of what `fetch` does for each call.
   */
  async send(
    address: string | URL,
    { body, silenceMs = 0, connectMs = CONNECT_LIMIT_MS, ...options }: Outgoing,
  ): Promise<IncomingMessage> {
    const url = new URL(address);
    let isConnected = false;
    try {
      const request = moduleFor(url).request(url, { ...options, agent: await this.#agentFor(url) });
      let response: IncomingMessage | undefined;
      // Set for each request: a socket that is used again still has the short time that it was allowed to idle.
      request.setTimeout(silenceMs, () => (response ?? request).destroy(fault('SILENCE', 'it fell silent')));
      const connecting = setTimeout(() => giveUp(request, connectMs), connectMs).unref();
      request.once('close', () => clearTimeout(connecting));
      onceConnected(request, () => {
        isConnected = true;
        clearTimeout(connecting);
      });
      const bytes = body?.reduce((total, piece) => total + piece.length, 0);
      if (bytes !== undefined) request.setHeader('content-length', bytes);
      for (const piece of body ?? []) request.write(piece);
      // Once the answer has begun, its own stream reports the fault.
      request.on('error', () => {}).end();
      [response] = (await once(request, 'response', { signal: options.signal })) as [IncomingMessage];
      return response;
    } catch (error) {
      throw error instanceof SignalboxError ? error : new NetworkError(error, isConnected);
    }
  }

  async #agentFor(url: URL): Promise<Agent> {
    if (url.protocol === 'https:') this.trustSystemCertificates();
    const proxy = isLoopback(url.href) ? undefined : await this.#proxyFor(url);
    const key = `${url.origin} ${proxy}`;
    const { no_proxy, NO_PROXY } = this.#computer.env;
    const proxyEnv = proxy ? { HTTP_PROXY: proxy, HTTPS_PROXY: proxy, NO_PROXY: no_proxy ?? NO_PROXY } : undefined;
    return getOrMake(this.#agents, key, () => closingIdle(new (moduleFor(url).Agent)({ keepAlive: true, proxyEnv })));
  }

  async #proxyFor(url: URL): Promise<string | undefined> {
    const { env, host } = this.#computer;
    const name = url.protocol.replace(':', '_proxy');
    const written = (env[name] || env[name.toUpperCase()])?.trim();
    if (!written) return host.systemProxyFor?.(url.href);
    const proxy = URL.parse(written.includes('://') ? written : `http://${written}`);
    if (proxy && /^https?:$/.test(proxy.protocol)) return proxy.href;
    throw new SignalboxError('network-settings', `${name.toUpperCase()} must be the address of an HTTP proxy.`);
  }

  /** Not at the start, since reading them takes a while. The installed app's Node ignores NODE_EXTRA_CA_CERTS. */
  trustSystemCertificates(): void {
    if (this.#hasCertificates) return;
    const tls = process.getBuiltinModule('node:tls');
    const { SIGNALBOX_CA_FILE: own, NODE_EXTRA_CA_CERTS: extra } = this.#computer.env;
    const [named, more] = [own, extra].map((file) => certificatesIn(file ? readText(file).text : ''));
    if (own && !named)
      throw new SignalboxError('network-settings', `SIGNALBOX_CA_FILE: ${own} holds no PEM certificate.`);
    const known = [tls.getCACertificates('default'), tls.getCACertificates('system'), named ?? [], more ?? []];
    tls.setDefaultCACertificates([...new Set(known.flat())]);
    this.#hasCertificates = true;
  }

  [Symbol.dispose](): void {
    for (const agent of this.#agents.values()) agent.destroy();
  }
}

export type { Network };

export const networkOf: (core: Computer) => Network = service((core: Computer) => new Network(core));

function moduleFor({ protocol }: URL): typeof import('node:http') | typeof import('node:https') {
  return protocol === 'https:' ? process.getBuiltinModule('node:https') : process.getBuiltinModule('node:http');
}

/** Not the agent's own `timeout`, which would also bound the making of a connection. */
function closingIdle(agent: Agent): Agent {
  return agent.on('free', (socket) => socket.setTimeout(Math.min(socket.timeout || IDLE_LIMIT_MS, IDLE_LIMIT_MS)));
}

/** A socket that was kept, or that a proxy has tunnelled, comes ready. */
function onceConnected(request: ClientRequest, listener: () => void): void {
  request.once('socket', (socket) => {
    if (socket.connecting) socket.once('encrypted' in socket ? 'secureConnect' : 'connect', listener);
    else listener();
  });
}

/** A request that still waits for a proxy's tunnel has no socket, and would report nothing. */
function giveUp(request: ClientRequest, afterMs: number): void {
  const error = fault('ETIMEDOUT', `no connection was made in ${afterMs / 1000} s`);
  request.destroy(error).emit('error', error);
}

function certificatesIn(text = ''): string[] | null {
  return text.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g);
}

function fault(code: string, message: string): Error {
  return Object.assign(new Error(message), { code });
}
