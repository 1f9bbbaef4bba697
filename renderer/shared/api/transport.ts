import { create } from 'zustand';
import type { Bridge, Desktop } from '#core/api/bridge.ts';
import type { Transport } from '#core/api/contract.ts';
import { useCanLoadCode } from '../controls/deferred.tsx';
import { yieldingToDrags } from './pacing.ts';
import { type ConnectionState, socketTransport } from './socket.ts';

declare global {
  interface Window {
    signalbox?: Bridge;
  }
}

export const useConnection = create<ConnectionState>(() => (window.signalbox ? 'open' : 'connecting'));

/** Present in the desktop app, absent in a browser. */
export const desktop: Desktop | undefined = window.signalbox?.desktop;

export const transport: Transport = yieldingToDrags(
  window.signalbox ??
    socketTransport(`ws://${location.host}/api`, takeToken(), (state, token) => {
      if (state === 'open') localStorage.setItem('token', token);
      useCanLoadCode.setState(state !== 'lost', true);
      useConnection.setState(state, true);
    }),
  window,
);

/** Moves the token out of the address bar, into storage that only this host and port can read. A cookie would reach every port. */
function takeToken(): string {
  const given = new URLSearchParams(location.search).get('token');
  if (given !== null) {
    if (/^[\w-]+$/.test(given)) localStorage.setItem('token', given);
    history.replaceState(null, '', location.pathname + location.hash);
  }
  return localStorage.getItem('token') ?? 'none';
}
