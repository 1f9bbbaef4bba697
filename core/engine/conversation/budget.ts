import { existsSync } from 'node:fs';
import { chargeOf } from '#core/adapters/journal/commits.ts';
import { journalOf } from '#core/adapters/journal/open.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { Budget } from '#core/domain/session/conversation.ts';
import { readConfig } from '#core/workspace/config/config.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { journalFolderOf } from '#core/workspace/place.ts';
import type { Runner } from '../session/runner.ts';

/** Every model call for a session passes this first, whoever makes it. */
export async function checkSpendingCap(runner: Runner): Promise<void> {
  const { root, catalog, workspace } = runner;
  const periodUsd = await checkPeriodCaps(workspace);
  const { workflowUsd, sessionUsd } = catalog.limits;
  const capUsd = Object.hasOwn(workflowUsd, root.session.workflow) ? workflowUsd[root.session.workflow] : sessionUsd;
  if (capUsd === undefined && periodUsd === undefined) return;
  const spentUsd = await journalOf(workspace).costOfTree(root.session.id);
  if (spentUsd >= (capUsd ?? Infinity)) {
    throw new SignalboxError(
      'spending-cap',
      `The session has spent $${spentUsd.toFixed(4)}, which reaches its cap of $${capUsd}. Raise session_usd in signalbox.toml, then resume it.`,
    );
  }
  if (runner.session.lastCallUnpriced) {
    throw new SignalboxError(
      'spending-cap',
      `signalbox.toml caps ${capUsd ? 'a session' : 'spending'} at $${capUsd ?? periodUsd}, but the last model call has no known cost, so the cap cannot hold. Set the model's prices, or remove the cap, then resume the session.`,
    );
  }
}

/** Refuses once today's or this month's spending has reached its cap. Gives the first cap that is set. */
async function checkPeriodCaps(workspace: Workspace): Promise<number | undefined> {
  const { limits } = (await readConfig(workspace)).config;
  const now = new Date();
  const periods = [
    { key: 'daily_usd', name: 'Today’s', day: now.getDate() },
    { key: 'monthly_usd', name: 'This month’s', day: 1 },
  ] as const;
  for (const { key, name, day } of periods) {
    const capUsd = limits[key];
    if (capUsd === undefined) continue;
    const rows = await journalOf(workspace).spendingSince(new Date(now).setDate(day));
    if (rows.reduce((sum, { costUsd = 0 }) => sum + costUsd, 0) < capUsd) continue;
    throw new SignalboxError(
      'spending-cap',
      `${name} spending has reached its cap of $${capUsd}. Raise ${key} in signalbox.toml, or wait for it to start anew.`,
    );
  }
  return limits.daily_usd ?? limits.monthly_usd;
}

/** The workspace's caps and ledger, for model calls that are no session's. */
export function workspaceBudgetOf(workspace: Workspace, workflow = ''): Budget {
  let isCapped = false;
  return {
    async check() {
      isCapped = (await checkPeriodCaps(workspace)) !== undefined;
    },
    async charge({ usage }) {
      // A project that is only verified gets no sessions folder for this.
      if (workflow || isCapped || existsSync(journalFolderOf(workspace)))
        await journalOf(workspace).charge(workflow, chargeOf([usage]));
    },
  };
}

/** The session's cap, for the Agent evals of a verification that it asks for. `refusal` is why one was stopped. */
export function reviewBudgetOf(runner: Runner): Budget & { refusal?: Error } {
  const budget: Budget & { refusal?: Error } = {
    check: () =>
      checkSpendingCap(runner).catch((error: Error) => {
        throw (budget.refusal = error);
      }),
    charge: ({ model, usage }) => runner.commit([{ type: 'review.charged', model, usage }]),
  };
  return budget;
}
