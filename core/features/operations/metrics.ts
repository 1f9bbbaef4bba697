import { storeOf } from '#core/adapters/automation/store.ts';
import { journalOf } from '#core/adapters/journal/open.ts';
import { STATUSES } from '#core/domain/session/session.ts';
import { slotsOf } from '#core/engine/session/slots.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { type Counted, countersOf } from '#core/workspace/logging/counters.ts';
import { originalOf } from '#core/workspace/place.ts';

type Sample = [labels: Record<string, string>, value: number];

/** A name that ends in `_total` is a counter's. */
function metric(name: string, help: string, samples: number | Sample[]): string {
  const lines = (typeof samples === 'number' ? [[{}, samples] as Sample] : samples).map(([labels, value]) => {
    const pairs = Object.entries(labels).map(
      ([label, text]) => `${label}="${text.replaceAll(/[\\"]/g, '\\$&').replaceAll('\n', '\\n')}"`,
    );
    return `${name}${pairs.length > 0 ? `{${pairs.join(',')}}` : ''} ${value}\n`;
  });
  return `# HELP ${name} ${help}\n# TYPE ${name} ${name.endsWith('_total') ? 'counter' : 'gauge'}\n${lines.join('')}`;
}

/** In Prometheus's text format. */
export async function metricsOf(workspace: Workspace): Promise<string> {
  const journal = journalOf(workspace);
  const [counts, stopped, requests, spending, { journalBytes }] = await Promise.all([
    journal.counts(),
    journal.stopped(),
    journal.openRequests(),
    journal.spendingSince(0),
    journal.size(),
    slotsOf(workspace).refresh(),
  ]);
  const counted = (name: Counted): Sample[] =>
    [...countersOf(workspace)[name]].map(([labels, count]) => [JSON.parse(labels), count]);
  const healing = stopped.filter(({ stop }) => stop?.retryAt !== undefined).length;
  const asked = requests.find(({ park }) => !(park.kind === 'input' && park.resumeAt))?.park.createdAt;
  const slots = slotsOf(workspace).counts;
  const { user, system } = process.cpuUsage();
  return [
    metric(
      'signalbox_sessions',
      'Stored sessions.',
      STATUSES.map((status) => [{ status }, counts.find((row) => row.status === status)?.count ?? 0]),
    ),
    metric('signalbox_sessions_stopped', 'Unattended sessions that a fault has stopped.', [
      [{ until: 'provider' }, healing],
      [{ until: 'person' }, stopped.length - healing],
    ]),
    metric('signalbox_outcomes_total', 'How work on sessions has ended in this process.', counted('outcomes')),
    metric('signalbox_firings_total', 'Firings that this process has taken up.', counted('firings')),
    metric(
      'signalbox_firings_waiting',
      'Firings that have not started.',
      (await storeOf(workspace).waitingFirings()).length,
    ),
    metric('signalbox_slots', 'The limit on unattended sessions.', slots.limit),
    metric('signalbox_slots_used', 'Unattended sessions that run in this process.', slots.running),
    metric('signalbox_slots_wanted', 'Those that wait for a slot.', slots.waiting),
    metric(
      'signalbox_oldest_request_age_seconds',
      'How long a session has waited for an answer.',
      asked ? (Date.now() - Date.parse(asked)) / 1000 : 0,
    ),
    metric(
      'signalbox_model_cost_usd_total',
      'What the ledger holds.',
      [...Map.groupBy(spending, ({ workflow }) => workflow)].map(([workflow, days]) => [
        { workflow },
        days.reduce((sum, { costUsd = 0 }) => sum + costUsd, 0),
      ]),
    ),
    metric('signalbox_journal_bytes', 'The size of the journal.', journalBytes),
    metric('signalbox_copy', '1 while the folder is a copy, in which nothing fires.', originalOf(workspace) ? 1 : 0),
    metric('process_resident_memory_bytes', 'Resident memory.', process.memoryUsage.rss()),
    metric('process_cpu_seconds_total', 'User and system CPU time.', (user + system) / 1e6),
  ].join('');
}
