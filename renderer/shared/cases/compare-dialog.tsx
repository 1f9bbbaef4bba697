import { Check, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import {
  type Amount,
  type Comparison,
  type Experiment,
  type Trial,
  VERDICTS,
} from '#core/domain/experiments/experiments.ts';
import { useQuery } from '../api/hooks.ts';
import type { Tone } from '../controls/badge.tsx';
import { Button, IconButton } from '../controls/button.tsx';
import { Dialog } from '../controls/dialog.tsx';
import { Field } from '../controls/field.tsx';
import { formatCost, formatDateTime, formatDuration, formatShare, formatTokens } from '../controls/format.ts';
import { Muted, Row, Table } from '../controls/layout.tsx';
import { Select } from '../controls/select.tsx';
import { Banner, QueryView } from '../controls/states.tsx';
import { navigate } from '../navigation/route.ts';
import styles from './cases.module.css';

const AMOUNTS: [Amount, string, (amount?: number) => string][] = [
  ['costUsd', 'Cost of a case', formatCost],
  ['tokens', 'Tokens of a case', formatTokens],
  ['durationMs', 'Time of a case', formatDuration],
];
const SHIFTS = { higher: 'Higher', lower: 'Lower', noise: 'Within noise' };
const PASSES: Record<Comparison['verdict'], { word: string; tone?: Tone }> = {
  better: { word: 'Higher', tone: 'success' },
  worse: { word: 'Lower', tone: 'danger' },
  noise: { word: 'Within noise' },
  same: { word: 'The same' },
  unclear: { word: 'Too few runs', tone: 'warning' },
  unrelated: { word: '—' },
};

function labelOf({ number, model, mode, version, passed, runs }: Experiment): string {
  const source = mode === 'replay' ? 'replay' : (model ?? 'no model');
  return `${number} · ${source} · version ${version.slice(0, 7)} · ${passed}/${runs} passed`;
}

interface CompareDialogProps {
  workflow: string;
  /** At least two, the newest first. */
  experiments: Experiment[];
  onClose: () => void;
}

export function CompareDialog({ workflow, experiments, onClose }: CompareDialogProps): ReactNode {
  const [[before, after], setPair] = useState((): [number, number] => {
    const live = experiments.filter(({ mode }) => mode !== 'replay');
    const [newest, previous] = live.length > 1 ? live : experiments;
    return [previous!.number, newest!.number];
  });
  const comparison = useQuery('cases.compare', { workflow, before, after }, { topics: ['cases'], keepPrevious: true });
  const options = experiments.map((each) => ({ value: `${each.number}`, label: labelOf(each) }));
  const picker = (label: string, chosen: number, choose: (number: number) => void): ReactNode => (
    <Field label={label} hint={formatDateTime(experiments.find(({ number }) => number === chosen)?.at ?? 0)}>
      <Select options={options} value={`${chosen}`} onChange={(value) => choose(Number(value))} />
    </Field>
  );
  return (
    <Dialog title="Compare experiments" size="lg" onClose={onClose} footer={<Button onClick={onClose}>Done</Button>}>
      <div className={styles.pair}>
        {picker('Before', before, (number) => setPair([number, after]))}
        {picker('After', after, (number) => setPair([before, number]))}
      </div>
      <QueryView query={comparison}>{(data) => <Differences {...data} />}</QueryView>
    </Dialog>
  );
}

function Differences({ verdict, totals, shifts, differing }: Comparison): ReactNode {
  const heading = (first: string): ReactNode => (
    <thead>
      <tr>
        {[first, 'Before', 'After', 'Change'].map((name) => (
          <th key={name}>{name}</th>
        ))}
      </tr>
    </thead>
  );
  const score = (trials: Trial[]): string => `${trials.filter(({ passed }) => passed).length}/${trials.length}`;
  return (
    <>
      <Banner tone={PASSES[verdict].tone}>{VERDICTS[verdict]}</Banner>
      <Table aria-label="Totals" className={styles.compared}>
        {heading('Cases in both')}
        <tbody>
          <tr>
            <th scope="row">Passed</th>
            {totals.map(({ passed, runs }, side) => (
              <td key={side}>
                {formatShare(passed, runs)} <Muted>{`${passed}/${runs}`}</Muted>
              </td>
            ))}
            <td>{PASSES[verdict].word}</td>
          </tr>
          {AMOUNTS.map(([amount, name, format]) => (
            <tr key={amount}>
              <th scope="row">{name}</th>
              {totals.map((total, side) => (
                <td key={side}>{format(total[amount])}</td>
              ))}
              <td>{totals.every((total) => total[amount] !== undefined) ? SHIFTS[shifts[amount]] : '—'}</td>
            </tr>
          ))}
        </tbody>
      </Table>
      {differing.length > 0 && (
        <Table aria-label="Cases that differ" className={styles.compared}>
          {heading('Cases that differ')}
          <tbody>
            {differing.map(({ id, trials }) => (
              <tr key={id}>
                <th scope="row">{id}</th>
                {trials.map((side, index) => (
                  <td key={index}>
                    <Row gap={0} wrap>
                      {side.map((trial, run) => (
                        <TrialButton key={run} {...trial} />
                      ))}
                    </Row>
                  </td>
                ))}
                <td>{trials.map(score).join(' → ')}</td>
              </tr>
            ))}
          </tbody>
        </Table>
      )}
    </>
  );
}

function TrialButton({ passed, sessionId }: Trial): ReactNode {
  return (
    <IconButton
      size="sm"
      className={styles.trial}
      data-tone={passed ? 'success' : 'danger'}
      icon={passed ? Check : X}
      label={`${passed ? 'Passed' : 'Failed'}: ${sessionId ? 'open the session' : 'no session is kept'}`}
      disabled={!sessionId}
      onClick={() => navigate(['sessions', sessionId!])}
    />
  );
}
