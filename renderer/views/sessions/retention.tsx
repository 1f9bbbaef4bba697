import type { ReactNode } from 'react';
import { useMutation, useQuery } from '#renderer/shared/api/hooks.ts';
import { confirm } from '#renderer/shared/controls/confirm.tsx';
import { Field } from '#renderer/shared/controls/field.tsx';
import { formatCount } from '#renderer/shared/controls/format.ts';
import { Select } from '#renderer/shared/controls/select.tsx';
import { QueryView } from '#renderer/shared/controls/states.tsx';
import { useIsPublished } from '#renderer/shared/navigation/workspace.ts';

const USUAL_DAYS = [365, 90, 30, 7];

export function Retention(): ReactNode {
  const retention = useQuery('archive.retention', {}, { topics: ['settings'] });
  const save = useMutation('archive.setRetention');
  const where = useIsPublished() ? 'for every server' : 'in every workspace that you open';

  async function choose(value: string): Promise<void> {
    const days = Number(value) || undefined;
    const confirmed =
      !days ||
      (await confirm({
        title: `Keep them for ${formatCount(days, 'day')}?`,
        description: `Older ones are deleted for good, now and from now on, ${where}. Open sessions, decision records, sign-offs and spending stay.`,
        confirmLabel: 'Delete older ones',
      }));
    if (confirmed) save.mutate({ days });
  }

  return (
    <QueryView query={retention}>
      {({ days }) => (
        <Field label="Keep finished sessions and Runs">
          <Select
            value={String(days ?? '')}
            onChange={(value) => void choose(value)}
            options={[
              { value: '', label: 'Until I delete them' },
              ...[...new Set([...USUAL_DAYS, days ?? []].flat())].map((count) => ({
                value: String(count),
                label: `For ${formatCount(count, 'day')}`,
              })),
            ]}
          />
        </Field>
      )}
    </QueryView>
  );
}
