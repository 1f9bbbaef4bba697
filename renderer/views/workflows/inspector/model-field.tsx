import type { ReactNode } from 'react';
import { useQuery } from '#renderer/shared/api/hooks.ts';
import { PickField } from './fields.tsx';
import type { FieldProps } from './fields.tsx';

/** `inherited` is the model that the workflow names, for a field that falls back on it. */
export function ModelField({ inherited, ...props }: FieldProps & { inherited?: string }): ReactNode {
  const status = useQuery('models.status', {}, { topics: ['settings', 'files', 'workspaces'] }).data;
  const usual = inherited ?? (status?.ready ? status.model : undefined);
  return (
    <PickField {...props} options={status?.known ?? []} none={usual ? `Default (${usual})` : 'Default'} allowCustom />
  );
}
