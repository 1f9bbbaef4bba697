import { mkdirSync, mkdtempSync, openSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { test as base, expect } from '@playwright/test';
import { execa } from 'execa';
import { copySamples } from '#core/features/samples/samples.ts';
import { desktopUnderTest, LAUNCHER, NODE, startDesktop, startServe } from './hosts.ts';

export { expect };

/** The built app on a workspace of its own. */
class App {
  /** Read it again after `reopen()`: the desktop app has a new window then. */
  page;
  /** The workspace folder and the state directory. */
  root;
  home;
  /** What went wrong in the page. A test that ends with any fails. */
  faults = [];
  /** Whether `serve` lets a team sign in. */
  team = false;
  #env;
  #host;
  #allowed = [];
  #watched = new WeakSet();

  constructor(folder, page, env) {
    this.root = join(folder, 'Acme ж');
    this.home = join(folder, 'home');
    this.page = page;
    this.#env = { PATH: process.env.PATH, SIGNALBOX_HOME: this.home, SIGNALBOX_KEYCHAIN: 'off', ...env };
    mkdirSync(this.root);
  }

  /** The address that `serve` printed. The desktop app has none. */
  get url() {
    return this.#host.url;
  }

  write(files) {
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(this.root, path)), { recursive: true });
      writeFileSync(join(this.root, path), content);
    }
  }

  read(path) {
    return readFileSync(join(this.root, path), 'utf8');
  }

  /** Goes to a route such as `/inbox`, without a reload. */
  async goto(route) {
    await this.page.evaluate((hash) => (location.hash = hash), route);
  }

  /** Opens another folder, as a user would. */
  async openFolder(path) {
    await this.#host.openFolder(path);
  }

  /** Runs the CLI in the same folder. It resolves to `{ stdout, stderr, exitCode }`, whatever the exit code. */
  cli(...args) {
    const { input } = args.at(-1).input ? args.pop() : {};
    return execa(NODE, [LAUNCHER, ...args.flat()], {
      stdin: input ? this.#fileOf(input) : 'pipe',
      cwd: this.root,
      env: this.#env,
      extendEnv: false,
      reject: false,
    });
  }

  /** An open file, since Node.js under Wine can read no pipe. */
  #fileOf(text) {
    const file = join(this.home, '..', 'input');
    writeFileSync(file, text);
    return openSync(file);
  }

  /** Lets console errors that match pass, for a test that causes them. */
  allowErrors(pattern) {
    this.#allowed.push(pattern);
  }

  /** Ends the app with no warning, as a crash would. */
  async kill() {
    this.allowErrors(/WebSocket connection|ERR_CONNECTION_/);
    await this.stop('SIGKILL');
  }

  async stop(signal = 'SIGTERM') {
    await this.#host?.stop(signal);
  }

  /** Starts the app again on the same folder and state. */
  async reopen(route = '/') {
    if (this.#host?.url) await this.page.goto('about:blank');
    await this.stop();
    this.#host = await (desktopUnderTest() ? startDesktop : startServe)({
      root: this.root,
      env: this.#env,
      page: this.page,
      route,
      team: this.team,
    });
    this.page = this.#host.page;
    this.#watch(this.page);
    await this.#host.show();
    await this.page.getByRole('navigation', { name: 'Main' }).waitFor();
    return this.page;
  }

  /** Starts `serve` on the port that it had, and leaves the page to find it. */
  async serveAgain() {
    this.#host = await startServe({ root: this.root, env: this.#env, page: this.page, port: new URL(this.url).port });
  }

  #watch(page) {
    if (this.#watched.has(page)) return;
    this.#watched.add(page);
    const note = (text) => this.#allowed.some((pattern) => pattern.test(text)) || this.faults.push(text);
    const checkAddress = (request) => {
      const { protocol, hostname } = new URL(request.url());
      if (/^(http|ws)s?:$/.test(protocol) && hostname !== '127.0.0.1')
        this.faults.push(`A request left the machine: ${request.url()}`);
    };
    page.on('console', (message) => message.type() === 'error' && note(message.text()));
    page.on('pageerror', (error) => note(error.stack || error.message));
    page.on('request', checkAddress);
    page.on('websocket', checkAddress);
  }
}

/**
 * `const app = await launch({ files, sample, env, route })` opens the app on a new workspace: the sample if `sample`
 * is set, with `files` (path to content) written over it. Use `app.page`, so that the test also drives the desktop app.
 */
export const test = base.extend({
  async launch({ page }, provide) {
    const folder = realpathSync.native(mkdtempSync(join(tmpdir(), 'signalbox-')));
    const apps = [];
    await provide(async ({ files = {}, sample = false, env = {}, route = '/', team = false } = {}) => {
      const app = new App(mkdtempSync(join(folder, 'e2e-')), page, env);
      app.team = team;
      apps.push(app);
      if (sample) copySamples(app.root);
      app.write(files);
      await app.reopen(route);
      return app;
    });
    const faults = apps.flatMap((app) => app.faults);
    for (const app of apps) await app.stop();
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
    expect(faults, 'console errors and outside requests').toEqual([]);
  },
});
