import { create } from 'zustand';
import type { Bridge, Desktop, SignInStatus } from '#core/api/bridge.ts';
import type { Transport } from '#core/api/contract.ts';
import { useCanLoadCode } from '../controls/deferred.tsx';
import { yieldingToDrags } from './pacing.ts';
import { postToAuth } from './sign-in.ts';
import { type ConnectionState, socketTransport } from './socket.ts';

declare global {
  interface Window {
    signalbox?: Bridge;
  }
}

export const useConnection = create<ConnectionState>(() => (window.signalbox ? 'open' : 'connecting'));

/** Present once a team's server has said that this browser must sign in. */
export const useWaysIn = create<SignInStatus['ways']>(() => undefined);

/** Present in the desktop app, absent in a browser. */
export const desktop: Desktop | undefined = window.signalbox?.desktop;

export const transport: Transport = yieldingToDrags(
  window.signalbox ??
    socketTransport(`${location.origin.replace('http', 'ws')}/api`, takeToken(), (state, token) => {
      if (state === 'open') localStorage.setItem('token', token);
      if (state === 'lost') return void findOutWhy(token);
      useCanLoadCode.setState(true, true);
      useConnection.setState(state, true);
    }),
  window,
);

/** A page is not told why a socket was refused, so it asks. */
async function findOutWhy(token: string): Promise<void> {
  const showLost = (): void => {
    useCanLoadCode.setState(useWaysIn.getState() !== undefined, true);
    useConnection.setState('lost', true);
  };
  // At first the answer is waited for, or a visitor would read that the server is away.
  const isFirst = useConnection.getState() === 'connecting';
  if (!isFirst) showLost();
  // A tab that came with a token has no sign-in to lose.
  if (!isFirst && token !== 'none') return;
  const { ways } = await postToAuth<SignInStatus>('status').catch((): SignInStatus => ({}));
  if (useConnection.getState() === 'open') return;
  if (ways) useWaysIn.setState(ways, true);
  showLost();
}

/** Moves the token out of the address bar, into storage that only this host and port can read. A cookie would reach every port. */
function takeToken(): string {
  const given = new URLSearchParams(location.search).get('token');
  if (given !== null) {
    if (/^[\w-]+$/.test(given)) localStorage.setItem('token', given);
    history.replaceState(null, '', location.pathname + location.hash);
  }
  return localStorage.getItem('token') ?? 'none';
}
