import { setTimeout as sleep } from 'node:timers/promises';
import { app } from 'electron';
import { callerOf } from '#core/api/dispatcher.ts';
import { messageOf } from '#core/domain/basics/errors.ts';
import { hostSample } from '#core/features/hosting/hosting.ts';
import type { Core } from '#core/workspace/core.ts';
import type { MainWindow } from './window.ts';

const STEP_LIMIT_MS = 120_000;
const POLL_MS = 100;

/** The page draws this only after a call has crossed the preload bridge and come back. */
const IS_DRAWN = `!!document.querySelector('nav[aria-label="Main"]')`;

/** Proves an installed package: prints a line for each part that packing could break, and exits with 1 at a failure. */
export async function smokeTest(core: Core, window: MainWindow, started: Promise<void>): Promise<void> {
  const call = callerOf(core);
  let session = '';

  const steps: Record<string, () => Promise<boolean>> = {
    async 'The window shows the sample'() {
      await started;
      const { id } = await hostSample(core);
      const { webContents } = window.show(`/workflows?workspace=${id}`);
      while (!(await webContents.executeJavaScript(IS_DRAWN).catch(() => false))) await sleep(POLL_MS);
      return true;
    },
    async 'A session runs to its decision'() {
      const replies = { kind: 'recording', name: 'demo' } as const;
      const message = 'Check the invoice.';
      session = (await call('sessions.send', { workflow: 'approve-invoice', message, replies, wait: true })).sessionId;
      return (await call('inbox.count', {})).total === 1;
    },
    async 'A hook runs in its sandbox'() {
      const entries = await call('sessions.entries', { session });
      return entries.some(({ events }) =>
        events.some((event) => event.type === 'hook.finished' && event.verdict === 'ok'),
      );
    },
    async "A verification runs the app's own command line"() {
      const selection = { kind: 'artifact', artifactId: 'fix-delivery-fee' } as const;
      const { id } = await call('runs.start', { selection, recursive: true, deferHuman: true });
      await call('runs.wait', { id });
      const { requests } = await call('runs.show', { id });
      return requests.some(({ evalId, status }) => evalId === 'fix-delivery-fee/cases' && status === 'GREEN');
    },
  };

  let exitCode = 0;
  for (const [claim, holds] of Object.entries(steps)) {
    const overdue = sleep(STEP_LIMIT_MS, 'it took too long', { ref: false });
    const fault = await Promise.race([holds().then((ok) => (ok ? '' : 'it did not'), messageOf), overdue]);
    console.log(fault ? `FAILED  ${claim}: ${fault}. See the log in ${core.home}.` : `ok  ${claim}`);
    exitCode = fault ? 1 : 0;
    if (fault) break;
  }
  await core.close();
  app.exit(exitCode);
}
