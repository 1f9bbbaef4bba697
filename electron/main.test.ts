import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { mockModel } from '#core/adapters/models/testing/clients.ts';
import { contractSuite } from '#core/api/testing/contract-suite.ts';
import { tempFolder } from '#core/testing/folders.ts';
import { CHANNELS } from './channels.ts';
import {
  app,
  BrowserWindow,
  dialog,
  ipcMain,
  isPrevented,
  Menu,
  Notification,
  protocol,
  session,
  shell,
  Tray,
} from './testing/electron.ts';

vi.mock('electron', () => import('./testing/electron.ts'));
vi.setConfig({ clearMocks: false });

const APPROVAL = `
states:
  draft:
    triggers: { manual: }
    instructions: Draft it.
    transitions: [{ to: review, description: Drafted. }]
  review:
    type: human
    instructions: Is it good?
    transitions: [{ to: done, type: approve, description: Good. }]
  done:
    instructions: Say so.
`;

const home = mkdtempSync(join(tmpdir(), 'signalbox-'));
const window = () => BrowserWindow.all.at(-1);
const request = (method, input, workspace) => globalThis.signalbox.call({ method, input, workspace });
const call = async (method, input) =>
  (await request(method, input, (await request('workspaces.list', {})).output.current)).output;

function requestsToPage() {
  const requests = [];
  onTestFinished(globalThis.signalbox.desktop.onRequest((request) => requests.push(request)));
  return requests;
}

/** Opens a folder as `signalbox open --trust` does, and starts a session there. */
async function startSession(replies) {
  const { url } = await mockModel(replies);
  const env = `ARCHMAX_API_BASE_URL=${url}\nARCHMAX_MODEL=mock`;
  const folder = tempFolder({ 'workflows/note/workflow.yaml': APPROVAL, '.env': env });
  const requests = requestsToPage();
  app.emit('second-instance', {}, [], '', { folder, trusted: true });
  await expect
    .poll(() => requests)
    .toEqual([{ type: 'navigate', route: expect.stringMatching(/^\/workflows\?workspace=/) }]);
  expect(await call('sessions.send', { workflow: 'note', message: 'Go.' })).toHaveProperty('sessionId');
  return requests;
}

beforeAll(async () => {
  vi.stubEnv('SIGNALBOX_HOME', home);
  vi.stubEnv('XDG_CONFIG_HOME', home);
  vi.stubEnv('TERM', 'dumb');
  process.argv = ['signalbox-desktop'];
  await import('./main.ts');
  await import('./preload.ts');
  await vi.waitUntil(window);
});
afterAll(() => rmSync(home, { recursive: true, force: true, maxRetries: 5 }));

describe('over the preload bridge', () => contractSuite(() => globalThis.signalbox));

it('opens one sandboxed window on its own protocol, under the content security policy', async () => {
  expect(window().options.webPreferences).toMatchObject({
    sandbox: true,
    contextIsolation: true,
    nodeIntegration: false,
  });
  const [, serve] = protocol.handle.mock.lastCall;
  const page = await serve({ url: window().frame.url });
  expect(page.headers.get('content-security-policy')).toContain("default-src 'none'");
  expect(await page.text()).toContain('<div id="root">');
  expect((await serve({ url: 'app://signalbox/../../package.json' })).status).toBe(404);
});

it.each([
  ['another window', () => ({ sender: {}, senderFrame: window().frame })],
  ['an inner frame', () => ({ sender: window().webContents, senderFrame: { ...window().frame, parent: {} } })],
  ['a frame that has gone', () => ({ sender: window().webContents, senderFrame: null })],
  [
    'another page',
    () => ({ sender: window().webContents, senderFrame: { url: 'app://signalbox.test/', parent: null } }),
  ],
])('answers %s on no channel', (_, sender) => {
  expect([...ipcMain.handlers.keys()]).toContain(CHANNELS.call);
  for (const handler of ipcMain.handlers.values())
    expect(() => handler(sender(), '{}')).toThrow('Only the Signalbox window');
});

it('blocks navigation, new windows and permissions, and opens only web links outside', () => {
  const { webContents } = window();
  const [onOpen] = webContents.setWindowOpenHandler.mock.lastCall;
  for (const url of ['https://example.test/', 'file:///notes.txt', 'mailto:a@example.test', 'not a url']) {
    expect(isPrevented(webContents, 'will-frame-navigate', { url })).toBe(true);
    expect(onOpen({ url })).toEqual({ action: 'deny' });
  }
  expect(shell.openExternal.mock.calls).toEqual([['https://example.test/']]);
  const [isAllowed] = session.defaultSession.setPermissionCheckHandler.mock.lastCall;
  expect(['media', 'geolocation', 'openExternal', 'clipboard-read'].filter((name) => isAllowed(null, name))).toEqual([
    'clipboard-read',
  ]);
});

it("lists the window's commands in the menu bar, and hands a click back", async () => {
  const requests = requestsToPage();
  globalThis.signalbox.desktop.setMenu([
    { id: 'run.step', title: 'Save & step', menu: 'Run', keys: 'mod+arrowdown', enabled: true },
  ]);
  const item = await vi.waitUntil(
    () => Menu.setApplicationMenu.mock.lastCall[0].find(({ label }) => label === '&Run')?.submenu[0],
  );
  expect(item).toMatchObject({ label: 'Save && step', accelerator: 'CommandOrControl+down' });
  item.click();
  await expect.poll(() => requests).toEqual([{ type: 'command', id: 'run.step' }]);
});

it('reloads a crashed view, and logs why', async () => {
  window().webContents.emit('render-process-gone', {}, { reason: 'oom' });
  await expect.poll(() => window().webContents.reload).toHaveBeenCalledOnce();
  expect(await call('app.diagnostics', {})).toContain('process ended: oom');
});

it('notifies of a decision, and opens it in its workspace on a click', async () => {
  const requests = await startSession([
    { calls: [{ name: 'archmax_advance', args: { to: 'review', reason: 'Drafted.' } }] },
    'Waiting.',
  ]);
  (await vi.waitUntil(() => Notification.shown[0], 20_000)).emit('click');
  await expect.poll(() => requests.at(-1).route).toMatch(/^\/inbox\/\w+\?workspace=\w+$/);
});

it('follows a link from a second start, and from macOS', async () => {
  const requests = requestsToPage();
  app.emit('second-instance', {}, [], '', { link: 'signalbox://inbox/a' });
  expect(isPrevented(app, 'open-url', {}, 'signalbox://sessions/b')).toBe(true);
  await expect.poll(() => requests.map(({ route }) => route)).toEqual(['/inbox/a', '/sessions/b']);
});

it('starts at login for as long as that is chosen', async () => {
  const entry = join(home, 'autostart/signalbox-desktop.desktop');
  const startsAtLogin = () =>
    process.platform === 'linux'
      ? existsSync(entry) && readFileSync(entry, 'utf8').includes(`Exec="${process.execPath}" "--at-login"`)
      : app.setLoginItemSettings.mock.lastCall[0].openAtLogin;
  for (const startAtLogin of [true, false]) {
    await call('app.setPreferences', { startAtLogin });
    expect(startsAtLogin()).toBe(startAtLogin);
  }
});

it('asks for the sandbox, unless the launcher has found that there can be none', async () => {
  expect(app.enableSandbox).toHaveBeenCalledOnce();
  process.argv.push('--no-sandbox');
  (await import('./hardening.ts')).hardenApp();
  expect(app.enableSandbox).toHaveBeenCalledOnce();
});

it('runs on in the tray with its window closed, and makes the window anew', async () => {
  await call('app.setPreferences', { tray: true });
  const closed = window();
  closed.close();
  expect([closed.destroyed, app.hasQuit]).toEqual([true, false]);
  const [items] = Tray.mock.results[0].value.setContextMenu.mock.lastCall;
  items.find(({ label }) => label === 'Open the inbox').click();
  expect(window().frame.url).toBe('app://signalbox/#/inbox');
});

it('asks before quitting with work under way, and stops that work only on a yes', async () => {
  await startSession([{ hang: true }]);
  dialog.showMessageBox.mockResolvedValueOnce({ response: 0 }).mockResolvedValueOnce({ response: 1 });
  app.quit();
  expect(dialog.showMessageBox.mock.lastCall[1].detail).toContain('1 session');
  expect((await call('workspaces.list', {})).open).not.toEqual([]);
  expect(app.hasQuit).toBe(false);

  app.quit();
  await expect.poll(() => app.hasQuit).toBe(true);
  expect(window().destroyed).toBe(true);
});
