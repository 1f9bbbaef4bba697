import { journalOf } from '#core/adapters/journal/open.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { Budget } from '#core/domain/session/conversation.ts';
import type { Runner } from '../session/runner.ts';

/** Every model call for a session passes this first, whoever makes it. */
export async function checkSpendingCap(runner: Runner): Promise<void> {
  const { root, catalog } = runner;
  const { workflowUsd, sessionUsd } = catalog.limits;
  const capUsd = Object.hasOwn(workflowUsd, root.session.workflow) ? workflowUsd[root.session.workflow] : sessionUsd;
  if (capUsd === undefined) return;
  const spentUsd = await journalOf(runner.workspace).costOfTree(root.session.id);
  if (spentUsd >= capUsd) {
    throw new SignalboxError(
      'spending-cap',
      `The session has spent $${spentUsd.toFixed(4)}, which reaches its cap of $${capUsd}. Raise session_usd in signalbox.toml, then resume it.`,
    );
  }
  if (runner.session.lastCallUnpriced) {
    throw new SignalboxError(
      'spending-cap',
      `signalbox.toml caps a session at $${capUsd}, but the last model call has no known cost, so the cap cannot hold. Set the model's prices, or remove the cap, then resume the session.`,
    );
  }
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
