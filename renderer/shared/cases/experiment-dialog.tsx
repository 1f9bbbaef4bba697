import { type ReactNode, useState } from 'react';
import { MAX_PARALLEL, MAX_REPEAT } from '#core/domain/experiments/experiments.ts';
import type { SuiteRequest } from '#core/features/cases/suite.ts';
import { Dialog } from '../controls/dialog.tsx';
import { Field } from '../controls/field.tsx';
import { formatCount } from '../controls/format.ts';
import { NumberInput, TextInput } from '../controls/input.tsx';
import { WARNINGS } from './use-case-runs.ts';

interface ExperimentDialogProps {
  cases: number;
  onRun: (plan: Pick<SuiteRequest, 'repeat' | 'parallel'> & { models: string[] }) => void;
  onClose: () => void;
}

function outside(value: number | undefined, most: number): string | undefined {
  const fits = value !== undefined && Number.isInteger(value) && value >= 1 && value <= most;
  return fits ? undefined : `Give a whole number from 1 to ${most}.`;
}

export function ExperimentDialog({ cases, onRun, onClose }: ExperimentDialogProps): ReactNode {
  const [typed, setTyped] = useState('');
  const [repeat, setRepeat] = useState<number | undefined>(3);
  const [parallel, setParallel] = useState<number | undefined>(1);
  const models = [...new Set(typed.match(/[^\s,]+/g))];
  const errors = { repeat: outside(repeat, MAX_REPEAT), parallel: outside(parallel, MAX_PARALLEL) };
  const isReady = !errors.repeat && !errors.parallel;
  const submit = (): void => {
    if (!isReady) return;
    onRun({ models, repeat, parallel });
    onClose();
  };
  return (
    <Dialog
      title="Run an experiment"
      description={WARNINGS.live}
      onClose={onClose}
      onSubmit={submit}
      action={{
        label: isReady ? `Run ${formatCount(cases * Math.max(1, models.length) * (repeat ?? 1), 'session')}` : 'Run',
        disabled: !isReady,
      }}
    >
      <Field label="Models" hint="Their ids, with commas between. Left empty, the workflow's own.">
        <TextInput mono value={typed} onChange={setTyped} />
      </Field>
      <Field label="Runs of each case" hint="Three or more tell a change from noise." error={errors.repeat}>
        <NumberInput value={repeat} onChange={setRepeat} />
      </Field>
      <Field label="At once" hint="Cases that run at once share the real mounts." error={errors.parallel}>
        <NumberInput value={parallel} onChange={setParallel} />
      </Field>
    </Dialog>
  );
}
