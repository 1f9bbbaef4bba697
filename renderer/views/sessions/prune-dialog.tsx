import { type ReactNode, useState } from 'react';
import { useMutation, useQuery } from '#renderer/shared/api/hooks.ts';
import { Dialog } from '#renderer/shared/controls/dialog.tsx';
import { Field } from '#renderer/shared/controls/field.tsx';
import { formatCount } from '#renderer/shared/controls/format.ts';
import { Stack } from '#renderer/shared/controls/layout.tsx';
import { Select } from '#renderer/shared/controls/select.tsx';
import { toast } from '#renderer/shared/controls/toast.tsx';
import { useWorkflowTitles } from './workflow-titles.ts';

const DAY_MS = 86_400_000;
const AGES = [
  { value: '365', label: 'A year' },
  { value: '90', label: '90 days' },
  { value: '30', label: '30 days' },
  { value: '7', label: '7 days' },
  { value: '1', label: 'A day' },
  { value: '0', label: 'Any time at all' },
];

export function PruneDialog({ onClose }: { onClose: () => void }): ReactNode {
  const [openedAt] = useState(Date.now);
  const [days, setDays] = useState('30');
  const [workflow, setWorkflow] = useState('');
  const pruning = { before: openedAt - Number(days) * DAY_MS, workflow: workflow || undefined };
  const count = useQuery('archive.delete', { ...pruning, dryRun: true }, { topics: ['sessions'] }).data?.length;
  const titles = useWorkflowTitles();
  const prune = useMutation('archive.delete', {
    onSuccess(deleted) {
      toast.success(`Deleted ${formatCount(deleted.length, 'session')}.`);
      onClose();
    },
  });
  return (
    <Dialog
      title="Prune old sessions"
      description="Finished sessions go for good, with their files. Open sessions, those whose sub-workflows a fork shares, and the record of each decision stay."
      size="sm"
      onClose={onClose}
      action={{
        label: count ? `Delete ${formatCount(count, 'session')}` : 'Nothing to delete',
        variant: 'danger',
        disabled: !count,
        busy: prune.isPending,
        onClick: () => prune.mutate(pruning),
      }}
    >
      <Stack>
        <Field label="Finished for at least">
          <Select value={days} onChange={setDays} options={AGES} />
        </Field>
        <Field label="Of the workflow">
          <Select
            value={workflow}
            onChange={setWorkflow}
            options={[{ value: '', label: 'Any' }, ...titles.entries().map(([value, label]) => ({ value, label }))]}
          />
        </Field>
      </Stack>
    </Dialog>
  );
}
