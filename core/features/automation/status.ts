import { type Firing, storeOf } from '#core/adapters/automation/store.ts';
import { findSummary } from '#core/adapters/journal/read.ts';
import type { Summary } from '#core/domain/session/outcome.ts';
import { formatDiagnostic } from '#core/domain/workflow/diagnostics.ts';
import { workersOf } from '#core/engine/session/workers.ts';
import { readConfig } from '#core/workspace/config/config.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { publicLink } from '../people/public-link.ts';
import { type Binding, bindingProblem, bindingsOf } from './bindings.ts';
import { readTiming } from './schedules.ts';
import { automationOf } from './start.ts';
import { pendingTimers, type Timer } from './timers.ts';
import { tokenProblem } from './tokens.ts';
import { webhookPath, webhookUrl } from './webhooks.ts';

const SHOWN_FIRINGS = 10;

/** A firing, with how its session stands now unless that was deleted. */
export type FiringView = Firing & { outcome?: Summary };

export type BindingView = Binding & {
  problem?: string;
  /** A schedule in words, and when it is next due. */
  words?: string;
  nextAt?: number;
  /** A webhook's address, while a process listens there. */
  url?: string;
  firings: FiringView[];
};

export interface AutomationStatus {
  trusted: boolean;
  /** Faults that stop more than one binding. */
  problems: string[];
  bindings: BindingView[];
  timers: Timer[];
  timerFirings: FiringView[];
}

export async function automationStatus(workspace: Workspace): Promise<AutomationStatus> {
  const { config, diagnostics } = await readConfig(workspace);
  const { faults } = automationOf(workspace);
  const port = await storeOf(workspace).listeningPort();
  const firingsOf = async (kind: Firing['kind'], name?: string): Promise<FiringView[]> =>
    Promise.all(
      (await storeOf(workspace).recentFirings(kind, name, SHOWN_FIRINGS)).map(async (firing) => {
        const outcome = firing.state === 'started' ? await findSummary(workspace, firing.session) : undefined;
        return { ...firing, outcome };
      }),
    );

  async function particulars({
    kind,
    name,
    values,
  }: Binding): Promise<Pick<BindingView, 'problem' | 'words' | 'nextAt' | 'url'>> {
    if (kind === 'watch' && (await workersOf(workspace)?.anyHas(`watch:${name}`)) === false)
      return { problem: `No worker scans this folder. Start one with "signalbox worker --has watch:${name}".` };
    if (kind === 'watch') return { problem: faults.get(`watch ${name}`) };
    if (kind === 'webhook')
      return {
        problem: faults.get('webhooks') ?? (await tokenProblem(workspace, name, values)),
        url: workspace.machine
          ? ((await publicLink(workspace.core, webhookPath(name).slice(1))) ?? webhookPath(name))
          : port
            ? webhookUrl(port, name)
            : undefined,
      };
    const { words, next } = readTiming(values, Date.now());
    return { words, nextAt: next[0] };
  }

  return {
    trusted: workspace.trusted,
    problems: [...diagnostics.map(formatDiagnostic), ...['all', 'notify'].flatMap((part) => faults.get(part) ?? [])],
    bindings: await Promise.all(
      bindingsOf(config).map(async (binding) => {
        const { problem, ...rest } = await particulars(binding);
        return {
          ...binding,
          ...rest,
          problem: bindingProblem(workspace, binding, config) ?? problem,
          firings: await firingsOf(binding.kind, binding.name),
        };
      }),
    ),
    timers: await pendingTimers(workspace),
    timerFirings: await firingsOf('timer'),
  };
}
