import { ChevronDown, Columns2, FlaskConical, Play, Square } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Mode } from '#core/domain/experiments/experiments.ts';
import { workflowFile } from '#core/domain/workflow/spec.ts';
import type { CaseListing, Progress } from '#core/features/cases/board.ts';
import { useMutation, useQuery } from '../api/hooks.ts';
import { CaseDetail, StandingBadge } from '../cases/case-detail.tsx';
import { CompareDialog } from '../cases/compare-dialog.tsx';
import { ExperimentDialog } from '../cases/experiment-dialog.tsx';
import { type CaseItem, itemsOf, titleOf } from '../cases/standing.ts';
import { useCaseRuns } from '../cases/use-case-runs.ts';
import { useCoverageOverlay } from '../cases/use-coverage-overlay.ts';
import { Button } from '../controls/button.tsx';
import { formatCount } from '../controls/format.ts';
import { Muted, Spacer, Toolbar } from '../controls/layout.tsx';
import { List, ListRow } from '../controls/list.tsx';
import { Menu, type MenuItem } from '../controls/menu.tsx';
import { Pane, Panes } from '../controls/panes.tsx';
import { EmptyState, QueryView } from '../controls/states.tsx';
import { Switch } from '../controls/toggle.tsx';
import { revealInText } from '../documents/text-pane.ts';
import { useCommand } from '../navigation/commands.ts';
import styles from '../cases/cases.module.css';

export function TestsTab({ workflow }: { workflow: string }): ReactNode {
  const cases = useQuery('cases.list', { workflow }, { topics: ['files'], key: `workflows/${workflow}` });
  return (
    <QueryView query={cases}>
      {(listed) =>
        listed.length > 0 ? (
          <Cases key={workflow} workflow={workflow} cases={listed} />
        ) : (
          <EmptyState icon={FlaskConical} title="No cases yet">
            Run the workflow, then choose Save as test. Or add a *.test.yaml file to {workflowFile(workflow, 'tests')}.
          </EmptyState>
        )
      }
    </QueryView>
  );
}

function Cases({ workflow, cases }: { workflow: string; cases: CaseListing[] }): ReactNode {
  const progress = useQuery('cases.progress', { workflow }, { topics: ['cases', 'files'] }).data;
  const { running, coverage } = progress ?? {};
  const [chosen, choose] = useState<string>();
  const [showsCoverage, showCoverage] = useState(true);
  const run = useCaseRuns(workflow);
  const experiments = useQuery('cases.experiments', { workflow }, { topics: ['cases'], enabled: !running }).data ?? [];
  const [dialog, showDialog] = useState<'experiment' | 'compare'>();
  const experiment = useMutation('cases.run');
  const cancel = useMutation('cases.cancel');
  useCoverageOverlay(workflow, showsCoverage && !running ? coverage?.uncovered : undefined);

  const items = itemsOf(cases, progress);
  const selected =
    items.find(({ id }) => id === chosen) ?? items.find(({ standing }) => standing === 'failed') ?? items[0];
  const replayAll = (): Promise<void> => run('replay');
  useCommand({ id: 'cases.replay', title: 'Replay all the cases', keys: 'alt+r', enabled: !running, run: replayAll });
  const offer = (label: string, mode: Mode, id?: string): MenuItem => ({
    label,
    disabled: running !== undefined,
    onSelect: () => void run(mode, id === undefined ? undefined : [id]),
  });

  return (
    <div className={styles.tab}>
      <Toolbar>
        {running ? (
          <Button size="sm" icon={Square} onClick={() => cancel.mutate({ workflow })}>
            Stop
          </Button>
        ) : (
          <Button size="sm" icon={Play} onClick={() => void replayAll()}>
            Replay all
          </Button>
        )}
        <Menu
          items={[
            offer('Run this case', 'live', selected?.id),
            offer('Run all', 'live'),
            { label: 'Run an experiment…', disabled: running !== undefined, onSelect: () => showDialog('experiment') },
            'separator',
            offer('Record this case', 'record', selected?.id),
            offer('Record all', 'record'),
          ]}
          trigger={
            <Button size="sm" variant="ghost">
              With a model <ChevronDown size={14} />
            </Button>
          }
        />
        <Button
          size="sm"
          variant="ghost"
          icon={Columns2}
          disabled={experiments.length < 2}
          onClick={() => showDialog('compare')}
        >
          Compare
        </Button>
        <Muted role="status" className={styles.summary}>
          {summaryOf(items, running)}
        </Muted>
        <Spacer />
        {coverage && !running && (
          <Switch label={coverageLabel(coverage)} checked={showsCoverage} onChange={showCoverage} />
        )}
      </Toolbar>
      {dialog === 'experiment' && (
        <ExperimentDialog
          cases={cases.filter(({ skip }) => skip === undefined).length}
          onRun={(plan) => experiment.mutate({ workflow, mode: 'live', ...plan })}
          onClose={() => showDialog(undefined)}
        />
      )}
      {dialog === 'compare' && (
        <CompareDialog workflow={workflow} experiments={experiments} onClose={() => showDialog(undefined)} />
      )}
      <Panes id="tests">
        <Pane id="cases" size={440}>
          <List
            label="Cases"
            items={items}
            keyOf={({ id }) => id}
            rowHeight={32}
            selected={selected?.id}
            onSelect={({ id }) => choose(id)}
            onOpen={({ file }) => revealInText(file)}
            menu={({ id }) => [
              offer('Replay', 'replay', id),
              offer('Run with a model', 'live', id),
              offer('Record', 'record', id),
            ]}
          >
            {(item) => <ListRow title={titleOf(item)} trailing={<StandingBadge standing={item.standing} />} />}
          </List>
        </Pane>
        <Pane id="case">
          {selected && (
            <CaseDetail item={selected} onReplay={running ? undefined : () => void run('replay', [selected.id])} />
          )}
        </Pane>
      </Panes>
    </div>
  );
}

function summaryOf(items: readonly CaseItem[], running: Progress['running']): string {
  if (running) return `${running.total - running.pending.length} of ${running.total} done`;
  const counts = (['passed', 'failed', 'invalid', 'outdated'] as const).flatMap((wanted) => {
    const count = items.filter(({ standing }) => standing === wanted).length;
    return count > 0 ? `${count} ${wanted}` : [];
  });
  return counts.join(', ') || formatCount(items.length, 'case');
}

function coverageLabel({ all, uncovered }: NonNullable<Progress['coverage']>): string {
  const share = (part: 'states' | 'edges'): string =>
    `${all[part].length - uncovered[part].length}/${all[part].length} ${part}`;
  return `Covers ${share('states')}, ${share('edges')}`;
}
