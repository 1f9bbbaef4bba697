import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { chromium, type Page } from '@playwright/test';
import Sqlite from 'better-sqlite3';
import { callerOf } from '#core/api/dispatcher.ts';
import { createCore } from '#core/features/hosting/create-core.ts';
import { launchOptions } from '../scripts/browser.ts';
import { type BenchOptions, LAUNCHER, median, quantile, QUIET_ENV, repeat, type Row, scratch } from './harness.ts';

const SESSIONS = 10_000;
/** Each reply and its call are two steps. */
const REPLIES = 2500;
const SCROLLED_FRAMES = 180;

const WORKFLOW = `states:\n  work:\n    triggers: { manual: null }\n    budget: { maxTurns: ${REPLIES + 1} }\n`;

function recording(length: number): string {
  const replies = Array.from({ length }, (_, n) => ({
    state: 'work',
    text: `Writing part ${n} of the report, which follows from the part before it.`,
    calls: [{ tool: 'write_file', args: { file_path: `scratchpad/${n % 20}.md`, content: `Part ${n}. `.repeat(20) } }],
  }));
  return JSON.stringify({ version: 1, replies: [...replies, { state: 'work', text: 'The report is written.' }] });
}

/** Runs one long and one short session, and copies the short one until there are enough. */
async function fill(root: string, home: string): Promise<void> {
  const core = createCore({ kind: 'cli', trusts: () => true }, { SIGNALBOX_HOME: home });
  core.open(root);
  for (const name of ['short', 'long']) {
    await callerOf(core)('sessions.send', {
      workflow: 'report',
      session: name,
      replies: { kind: 'recording', name },
      wait: true,
    });
  }
  await core.close();
  rmSync(join(root, 'workflows/report/tests'), { recursive: true });
  const db = new Sqlite(join(root, 'sessions/.journal/journal.db'));
  db.exec(`
    WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < ${SESSIONS - 2})
    INSERT INTO sessions (id, root, folder, workflow, status, seq, updated_at, summary)
    SELECT 'copy-' || n, 'copy-' || n, 'copy-' || n, workflow, status, seq, updated_at - n * 200000,
      json_set(summary, '$.sessionId', 'copy-' || n, '$.title', 'Report ' || n)
    FROM sessions, copies WHERE id = 'short';
    INSERT INTO entries SELECT key, entries.seq, at, events, large FROM sessions, entries
    WHERE id LIKE 'copy-%' AND session = (SELECT key FROM sessions WHERE id = 'short');`);
  db.close();
}

/** From doing `act` in the page until the frame in which an element that matches `selector` shows `text`. */
function timeUntil(page: Page, act: string, selector: string, text: string): Promise<number> {
  return page.evaluate(`(async () => {
    const began = performance.now();
    ${act};
    const isShown = () => [...document.querySelectorAll(${JSON.stringify(selector)})].some((element) => element.textContent.includes(${JSON.stringify(text)}));
    do await new Promise(requestAnimationFrame); while (!isShown() && performance.now() - began < 60000);
    if (!isShown()) throw new Error('It never showed.');
    return performance.now() - began;
  })()`);
}

/** The time between frames while the timeline scrolls up by five rows in each. */
function scrollFrames(page: Page): Promise<number[]> {
  return page.evaluate(`(async () => {
    const list = document.querySelector('[aria-label=Timeline]');
    const times = [];
    while (times.length <= ${SCROLLED_FRAMES}) {
      list.scrollTop -= 120;
      times.push(await new Promise(requestAnimationFrame));
    }
    return times.slice(1).map((time, index) => time - times[index]);
  })()`);
}

export async function measure({ repeats }: BenchOptions): Promise<Row[]> {
  using home = scratch();
  using folder = scratch({
    'workflows/report/workflow.yaml': WORKFLOW,
    'workflows/report/tests/short.recording.yaml': recording(3),
    'workflows/report/tests/long.recording.yaml': recording(REPLIES),
  });
  await fill(folder.path, home.path);
  const server = spawn(process.execPath, [LAUNCHER, 'serve', '--port', '0'], {
    cwd: folder.path,
    env: { ...QUIET_ENV, SIGNALBOX_HOME: home.path },
  });
  try {
    const url = String((await once(server.stdout, 'data'))[0]).split('\n')[0];
    await using browser = await chromium.launch(launchOptions());
    const samples = await repeat(repeats, async () => {
      // A page of its own each time, so that nothing is answered from the last one's cache.
      await using page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
      await page.goto(`${url}#/settings`, { waitUntil: 'networkidle' });
      const [list, timeline] = ['[aria-label=Sessions] [role=option]', '[aria-label=Timeline] [role=option]'];
      const listMs = await timeUntil(page, "location.hash = '/sessions'", list, 'Report 1');
      await page.getByText('Session files').waitFor();
      const openMs = await timeUntil(page, "location.hash = '/sessions/long'", timeline, 'The report is written.');
      await page.locator('.react-flow__node').waitFor();
      const frames = await scrollFrames(page);
      await page.getByRole('listbox', { name: 'Timeline' }).press('End');
      await page.keyboard.press('ArrowUp');
      await page.getByRole('button', { name: 'Fork…' }).click();
      await page.getByRole('radio', { name: 'You' }).click();
      const forkMs = await timeUntil(
        page,
        "document.querySelector('[role=dialog] [type=submit]').click()",
        timeline,
        'Forked here',
      );
      return { listMs, openMs, frameMs: median(frames), slowFrameMs: quantile(frames, 0.95), forkMs };
    });
    const row = (work: string, figure: keyof (typeof samples)[number]): Row => ({
      work,
      unit: 'ms',
      signalbox: median(samples.map((sample) => sample[figure])),
    });
    return [
      row('open the list of 10,000 sessions', 'listMs'),
      row('open a 5,000-step timeline', 'openMs'),
      row('a frame while it scrolls, median', 'frameMs'),
      row('a frame while it scrolls, 95th percentile', 'slowFrameMs'),
      row('fork it at step 5,000, until the fork shows', 'forkMs'),
    ];
  } finally {
    server.kill();
    await once(server, 'close');
  }
}
