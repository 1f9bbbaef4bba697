import { Bot, ListFilter, RotateCw, SearchX, TriangleAlert, Wrench } from 'lucide-react';
import { type ReactNode, useDeferredValue, useEffect, useMemo, useRef, useState } from 'react';
import { hasWords, wordsOf as searchWords } from '#core/domain/basics/search.ts';
import { Button, IconButton } from '../../controls/button.tsx';
import { formatCount } from '../../controls/format.ts';
import { SearchInput } from '../../controls/input.tsx';
import { Stack } from '../../controls/layout.tsx';
import { List } from '../../controls/list.tsx';
import { Popover } from '../../controls/popover.tsx';
import { EmptyState } from '../../controls/states.tsx';
import { SegmentedControl } from '../../controls/toggle.tsx';
import { useCommand } from '../../navigation/commands.ts';
import type { Debugging } from '../debugging.ts';
import { type Draft, type Journal, useDraft } from '../feed.ts';
import { followEnd } from '../follow-end.ts';
import { PendingRow, StepRow } from './step-row.tsx';
import { isProblem, isStep, isVisit, speechOf, type TimelineStep } from './timeline.ts';
import { gistOf, type Words, wordsOf } from './words.ts';
import styles from './timeline.module.css';

const FILTERS = {
  all: { label: 'All', test: () => true },
  conversation: { label: 'Conversation', test: (step: TimelineStep) => speechOf(step) !== undefined },
  calls: { label: 'Calls', test: (step: TimelineStep) => isStep(step, 'call.finished') || isVisit(step) },
  problems: { label: 'Problems', test: isProblem },
};
type Filter = keyof typeof FILTERS;

type Row = TimelineStep | { id: string; pending: Words };

const idOf = (row: Row): string => row.id;
const STREAMED_CHARS = 90;

function mentions(step: TimelineStep, sought: string[]): boolean {
  const { title, text } = wordsOf(step);
  return hasWords(sought, [title, text, JSON.stringify([step.event, step.args])]);
}

function pendingRows({ session: { batch, status, ending } }: Journal, draft: Draft | undefined): Row[] {
  if (draft?.retry) {
    const seconds = Math.ceil(draft.retry.waitMs / 1000);
    const title = seconds > 0 ? `Trying again in ${seconds} s` : 'Waiting for a turn at the model';
    return [{ id: 'draft', pending: { icon: RotateCw, tone: 'warning', title, note: draft.retry.message } }];
  }
  if (draft) {
    const text = (draft.text || draft.reasoning).slice(-STREAMED_CHARS);
    return [{ id: 'draft', pending: { icon: Bot, title: draft.text || !text ? 'Agent' : 'Thinking', text } }];
  }
  if (ending) return [];
  if (!batch) return status === 'running' ? [{ id: 'draft', pending: { icon: Bot, title: 'Working' } }] : [];
  return batch.calls.flatMap(({ name, args }, index) =>
    batch.results[index]
      ? []
      : { id: `call-${index}`, pending: { icon: Wrench, title: name, mono: true, text: gistOf(args) } },
  );
}

/** With no step selected, the timeline follows the session. */
export function TimelinePane({ debugging }: { debugging: Debugging }): ReactNode {
  const { journal, step: selected, select: onSelect, divergence } = debugging;
  const stalled = debugging.stall !== undefined;
  const { steps, session } = journal;
  const [filter, setFilter] = useState<Filter>('all');
  const [search, setSearch] = useState('');
  const sought = useDeferredValue(search.trim());
  const isFiltered = filter !== 'all' || sought !== '';
  const draft = useDraft(journal);
  const shown = useMemo(() => {
    const words = searchWords(sought);
    return steps.filter((step) => FILTERS[filter].test(step) && (!sought || mentions(step, words)));
  }, [steps, filter, sought]);
  const rows = useMemo(
    (): Row[] => (isFiltered || stalled ? shown : [...shown, ...pendingRows(journal, draft)]),
    [shown, isFiltered, stalled, journal, draft],
  );
  const problems = useMemo(
    () => steps.filter((step) => isProblem(step) || step === divergence?.step),
    [steps, divergence?.step],
  );
  const position = selected ? steps.indexOf(selected) : steps.length - 1;
  const frame = useRef<HTMLDivElement>(null);
  const isLive = !selected && rows.length > 0;
  useEffect(() => {
    const list = frame.current?.querySelector('[role=listbox]');
    return isLive && list ? followEnd(list) : undefined;
  }, [isLive]);

  const showNextProblem = (): void =>
    onSelect(problems[(selected ? problems.indexOf(selected) + 1 : 0) % problems.length]);
  useCommand({
    id: 'debug.problem',
    title: 'Go to the next problem in the session',
    keys: 'f7',
    menu: 'Run',
    enabled: problems.length > 0,
    run: showNextProblem,
  });

  return (
    <>
      <div ref={frame} className={styles.frame} onKeyDown={({ key }) => key === 'Escape' && onSelect(undefined)}>
        <List
          label="Timeline"
          items={rows}
          keyOf={idOf}
          rowHeight={24}
          selected={selected?.id}
          onSelect={(row) => onSelect('event' in row ? row : undefined)}
          empty={<EmptyState icon={SearchX} title="No step matches" />}
        >
          {(row) =>
            'event' in row ? (
              <StepRow
                step={row}
                ahead={selected && row.seq > selected.seq && row.firstSeq > selected.seq}
                fault={row === divergence?.step ? divergence.message : undefined}
              />
            ) : (
              <PendingRow words={row.pending} busy={session.status === 'running' || draft !== undefined} />
            )
          }
        </List>
      </div>
      <div className={styles.scrubber}>
        <Popover
          label="Filter the timeline"
          side="top"
          trigger={<IconButton size="sm" icon={ListFilter} label="Filter the timeline" pressed={isFiltered} />}
        >
          <Stack gap={2}>
            <SearchInput label="Search the steps" value={search} onChange={setSearch} />
            <SegmentedControl
              label="Show"
              value={filter}
              onChange={setFilter}
              options={Object.entries(FILTERS).map(([value, { label }]) => ({ value: value as Filter, label }))}
            />
          </Stack>
        </Popover>
        {problems.length > 0 && (
          <Button
            size="sm"
            variant="ghost"
            icon={TriangleAlert}
            title="Go to the next problem"
            onClick={showNextProblem}
          >
            {formatCount(problems.length, 'problem')}
          </Button>
        )}
        <input
          type="range"
          aria-label="Step"
          min={1}
          max={steps.length}
          value={position + 1}
          onChange={({ target }) => onSelect(steps[target.valueAsNumber - 1])}
        />
        <span className={styles.figures}>
          {position + 1} / {steps.length}
        </span>
      </div>
    </>
  );
}
