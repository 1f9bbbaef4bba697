import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { chromium, type Page } from '@playwright/test';
import Sqlite from 'better-sqlite3';
import { execa } from 'execa';
import { launchOptions } from '../scripts/browser.ts';
import { startEndpoint } from './agent/endpoint.ts';
import { type BenchOptions, LAUNCHER, median, QUIET_ENV, repeat, type Row, scratch, timeSignalbox } from './harness.ts';

const SESSIONS = 10_000;
const WAITING = 1000;
const SETTLE_MS = 700;

const FILES = {
  'signalbox.toml': '[mounts.docs]\npath = "docs"\n',
  'docs/claim.md': `# Claim\n\n${'- A line of the claim, and **its amount**.\n'.repeat(30)}`,
  'docs/lines.csv': `item,amount\n${'Taxi,48.50\n'.repeat(30)}`,
  'workflows/claims/workflow.yaml': `states:
  review:
    type: human
    title: Approve the claim
    triggers: { manual: null }
    instructions: Check the claim against its receipts.
    evidence: [docs/claim.md, docs/lines.csv]
    transitions:
      - { to: pay, type: approve, description: Approve }
      - { to: review, type: refine, description: Ask again }
  pay: { instructions: Say that it is paid. }
`,
};

/** Copies the sessions `waiting` and `decided`, each with its request, until there are enough of both. */
function multiply(root: string): void {
  const db = new Sqlite(join(root, 'sessions/.journal/journal.db'));
  db.exec(`
    CREATE TEMP TABLE copies AS
      WITH RECURSIVE numbers(n) AS (SELECT 3 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${SESSIONS})
      SELECT n, 'copy-' || n AS name, printf('%016x', n) AS request, key AS source, requests.id AS asked, session AS original
      FROM numbers, sessions JOIN requests ON session = sessions.id
      WHERE session = iif(n % ${SESSIONS / WAITING} = 1, 'waiting', 'decided');
    INSERT INTO sessions (key, id, root, folder, workflow, status, seq, updated_at, summary)
      SELECT n, name, name, name, workflow, status, seq, updated_at, json_set(summary, '$.sessionId', name)
      FROM copies JOIN sessions ON key = source;
    INSERT INTO entries
      SELECT n, seq, at, replace(replace(events, asked, request), json_quote(original), json_quote(name)), large
      FROM copies JOIN entries ON session = source;
    INSERT INTO requests (id, session, kind, title, park, answer, answered_at)
      SELECT request, name, kind, 'Claim ' || n, json_set(park, '$.id', request, '$.session', name), answer, answered_at - n
      FROM copies JOIN requests ON id = asked;`);
  db.close();
}

/** From a change of route to the first frame that has a row in the list `label`. */
function timeList(page: Page, route: string, label: string): Promise<number> {
  return page.evaluate(
    async ([hash = '', name]) => {
      const began = performance.now();
      location.hash = hash;
      do await new Promise(requestAnimationFrame);
      while (!document.querySelector(`[aria-label=${name}] [role=option]`));
      return performance.now() - began;
    },
    [route, label],
  );
}

export async function measure({ repeats }: BenchOptions): Promise<Row[]> {
  using home = scratch();
  using root = scratch(FILES);
  using model = await startEndpoint(0);
  const provider = { ARCHMAX_API_BASE_URL: model.url, ARCHMAX_API_KEY: 'bench-key-0123456789', ARCHMAX_MODEL: 'mock' };
  const options = { cwd: root.path, env: { ...QUIET_ENV, ...provider, SIGNALBOX_HOME: home.path } };
  for (const session of ['waiting', 'decided'])
    await timeSignalbox(['run', 'Please check.', '--session', session, '--variables', '{"title":"Claim"}'], options);
  await timeSignalbox(['decide', 'decided', '--to', 'pay'], options);
  multiply(root.path);
  const listings = await repeat(repeats, () => timeSignalbox(['inbox', '--json'], options));
  if (JSON.parse(listings[0]?.stdout ?? '').length !== WAITING) throw new Error('The queue has the wrong length.');

  const server = execa(process.execPath, [LAUNCHER, 'serve', '--port', '0'], { ...options, reject: false });
  await using cleanup = new AsyncDisposableStack();
  cleanup.defer(async () => {
    server.kill();
    await server;
  });
  const [url] = await once(createInterface(server.stdout), 'line');
  await using browser = await chromium.launch(launchOptions());
  const samples = await repeat(repeats, async () => {
    // A page of its own each time, so that nothing is answered from the last one's cache.
    await using page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
    await page.goto(`${url}#/settings`, { waitUntil: 'networkidle' });
    const queueMs = await timeList(page, '/inbox', 'Waiting');
    const approve = page.getByRole('button', { name: 'Approve', exact: true, disabled: false });
    await approve.waitFor();
    await sleep(SETTLE_MS);
    Reflect.deleteProperty(model, 'first');
    const clickedAt = await approve.evaluate((button: HTMLElement) => {
      const now = performance.timeOrigin + performance.now();
      button.click();
      return now;
    });
    while (!model.first) await sleep(SETTLE_MS);
    const approveMs = performance.timeOrigin + model.first.at - clickedAt;
    return { queueMs, approveMs, historyMs: await timeList(page, '/inbox/history', 'History') };
  });
  const row = (work: string, figures: number[]): Row => ({ work, unit: 'ms', signalbox: median(figures) });
  const approvals = samples.map(({ approveMs }) => approveMs);
  return [
    row(
      'open the inbox: 1,000 waiting, of 10,000 sessions',
      samples.map(({ queueMs }) => queueMs),
    ),
    row(
      'open its history of 9,000 decisions',
      samples.map(({ historyMs }) => historyMs),
    ),
    row('a click on Approve, to the next model request', approvals),
    row('the same, for the first decision after a start', approvals.slice(0, 1)),
    row(
      '`signalbox inbox --json`, whole process',
      listings.map(({ wallMs }) => wallMs),
    ),
  ];
}
