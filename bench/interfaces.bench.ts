import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { chromium } from '@playwright/test';
import { execa } from 'execa';
import { launchOptions } from '../scripts/browser.ts';
import { startEndpoint } from './agent/endpoint.ts';
import {
  type BenchOptions,
  LAUNCHER,
  median,
  QUIET_ENV,
  repeat,
  type Row,
  scratch,
  timeMs,
  timeSignalbox,
} from './harness.ts';

const FILES = {
  'signalbox.toml': '[mounts.docs]\npath = "docs"\n',
  'docs/claim.md': `# Claim\n\n${'- A line of the claim, and **its amount**.\n'.repeat(30)}`,
  'workflows/answers/workflow.yaml': 'states: { answer: { triggers: { manual: } } }',
  'workflows/claims/workflow.yaml': `states:
  review:
    type: human
    triggers: { manual: }
    instructions: Check the claim.
    evidence: [docs/claim.md]
    transitions: [{ to: pay, type: approve, description: Pay it }]
  pay: { instructions: Say that it is paid. }
`,
};
/** A mid-range phone on a fair mobile network. */
const PHONE = { viewport: { width: 390, height: 844 }, isMobile: true, hasTouch: true };
const NETWORK = { offline: false, latency: 50, downloadThroughput: 1.25e6, uploadThroughput: 250_000 };

type Place = { cwd: string; env: NodeJS.ProcessEnv };
type Timer = (work: string, act: () => Promise<unknown>) => Promise<void>;

const rowsOf = (count: number): string =>
  `title,message\n${Array.from({ length: count }, (_, n) => `Claim ${n},Refund order A${n}.\n`).join('')}`;

/** The same stored sessions through the command line, the HTTP API and an approver's phone. A tenth as many wait. */
export async function measure({ repeats }: BenchOptions): Promise<Row[]> {
  const rows: Row[] = [];
  for (const size of [1000, 10_000]) {
    using model = await startEndpoint(0);
    using folder = scratch({ ...FILES, 'answers.csv': rowsOf(size), 'claims.csv': rowsOf(size / 10) });
    const provider = { ARCHMAX_API_BASE_URL: model.url, ARCHMAX_API_KEY: 'none', ARCHMAX_MODEL: 'mock' };
    const env = { ...QUIET_ENV, ...provider, SIGNALBOX_HOME: join(folder.path, 'home'), SIGNALBOX_KEYCHAIN: 'off' };
    const place = { cwd: folder.path, env };
    for (const name of ['answers', 'claims']) await timeSignalbox(['batch', name, `${name}.csv`], place);
    await timeEach(place, async (work, act) => {
      const signalbox = median(await repeat(repeats, () => timeMs(act)));
      rows.push({ work: `${size.toLocaleString('en')} sessions: ${work}`, unit: 'ms', signalbox });
    });
  }
  return rows;
}

async function timeEach(place: Place, time: Timer): Promise<void> {
  for (const command of ['stats answers', 'inbox', 'batch answers answers.csv', 'batch claims claims.csv'])
    await time(`\`signalbox ${command}\``, () => timeSignalbox(command.split(' '), place));

  const server = execa(process.execPath, [LAUNCHER, 'serve', '--listen', '127.0.0.1:0'], { ...place, reject: false });
  await using cleanup = new AsyncDisposableStack();
  cleanup.defer(async () => {
    server.kill();
    await server;
  });
  const [address] = await once(createInterface(server.stdout), 'line');
  await timeApi(new URL(address), time);
  await timePhone(place, time);
}

async function timeApi({ origin, searchParams }: URL, time: Timer): Promise<void> {
  async function ask(path: string, body?: object): Promise<string> {
    const headers = { authorization: `Bearer ${searchParams.get('token')}` };
    const response = await fetch(origin + path, {
      headers,
      ...(body && { method: 'POST', body: JSON.stringify(body) }),
    });
    if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
    return response.text();
  }
  const { items }: { items: { id: string }[] } = JSON.parse(await ask('/api/v1/inbox'));
  for (const path of ['sessions', 'sessions?search=A512', 'sessions?status=awaiting_decision', 'inbox'])
    await time(`\`GET /${path}\``, () => ask(`/api/v1/${path}`));
  await time('`GET /metrics`', () => ask('/metrics'));
  await time('a request with its evidence', () => ask(`/api/v1/inbox/${items[0]!.id}`));
  await time('a decision', () => ask(`/api/v1/inbox/${items.pop()!.id}/decision`, { to: 'pay' }));
  await time('a session to its outcome', () =>
    ask('/api/v1/workflows/answers/sessions?wait=60', { message: 'Hello.' }),
  );
}

async function timePhone(place: Place, time: Timer): Promise<void> {
  const { stdout: invitation } = await timeSignalbox(['people', 'add', 'Ada', '--role', 'approver'], place);
  await using browser = await chromium.launch(launchOptions());
  const page = await browser.newPage(PHONE);
  await page.goto(invitation.trim());
  await Promise.all([page.waitForResponse(/\/auth\//), page.getByRole('button', { name: 'Sign in as Ada' }).tap()]);
  const devTools = await page.context().newCDPSession(page);
  await devTools.send('Network.emulateNetworkConditions', NETWORK);

  const first = page.locator('[aria-label=Waiting] [role=option]').first();
  async function open(): Promise<void> {
    await page.goto('about:blank');
    await page.goto(`${new URL(invitation).origin}/#/inbox`, { waitUntil: 'commit' });
    await first.waitFor();
  }
  await time('on a phone, the inbox with nothing cached', () => devTools.send('Network.clearBrowserCache').then(open));
  await time('on a phone, the inbox', open);
  await time('on a phone, opening an item and approving it', async () => {
    await first.tap();
    await page.getByRole('button', { name: 'Pay it', exact: true }).tap();
    await first.waitFor();
  });
}
