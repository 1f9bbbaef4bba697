import { app, type NativeImage, nativeImage, Notification } from 'electron';
import * as z from 'zod';
import { dispatch } from '#core/api/dispatcher.ts';
import { OWNER } from '#core/domain/access/principal.ts';
import type { Core } from '#core/workspace/core.ts';
import { log } from '#core/workspace/logging/log.ts';
import { readPreferences } from '#core/workspace/settings/preferences.ts';
import type { MainWindow } from './window.ts';

const RECOUNT_MS = 200;
const MAX_KEPT = 20;

/** A click opens the item. No notification has a button, so none can decide anything. */
export function notifyOnAttention(core: Core, window: MainWindow): void {
  // One that is garbage collected no longer hears its click.
  let kept: Notification[] = [];
  core.events.subscribe((event) => {
    if (event.type !== 'attention' || window.current?.isFocused() || !Notification.isSupported()) return;
    if (!readPreferences(core).notifications) return;
    const [path, query] = event.route.replace(/^#/, '').split('?');
    const params = new URLSearchParams(query);
    params.set('workspace', event.workspace);
    const notification = new Notification({ title: event.title, body: event.body });
    notification.on('click', () => window.show(`${path}?${params}`));
    // macOS refuses those of an unsigned build.
    notification.on('failed', (_event, cause) => {
      log(core, 'error', `A notification was not shown: ${cause}`);
      app.dock?.bounce();
    });
    notification.show();
    kept = [...kept.slice(1 - MAX_KEPT), notification];
  });
}

/** Keeps the number of waiting items on the Dock, launcher or taskbar. */
export function showWaitingCount(core: Core, window: MainWindow): void {
  let timer: NodeJS.Timeout | undefined;
  async function recount(): Promise<void> {
    timer = undefined;
    const response = await dispatch(core, OWNER, { method: 'inbox.count', input: {} });
    if (!response.ok) return;
    const { total } = z.object({ total: z.number() }).parse(response.output);
    if (process.platform === 'win32') window.current?.setOverlayIcon(total > 0 ? dot() : null, `${total} waiting`);
    else app.setBadgeCount(total);
  }
  const recountSoon = (): void => void (timer ??= setTimeout(() => void recount(), RECOUNT_MS));
  core.events.subscribe(
    (event) => event.type === 'changed' && ['inbox', 'workspaces'].includes(event.topic) && recountSoon(),
  );
  app.on('browser-window-created', recountSoon);
}

/** Windows takes a picture where the others take a number. */
function dot(): NativeImage {
  const size = 32;
  const pixels = Buffer.alloc(size * size * 4);
  for (let index = 0; index < size * size; index++) {
    const distance = Math.hypot((index % size) - 15.5, Math.floor(index / size) - 15.5);
    if (distance < 13) pixels.set([0x34, 0x2f, 0xc9, 0xff], index * 4);
  }
  return nativeImage.createFromBitmap(pixels, { width: size, height: size, scaleFactor: 2 });
}
