import { ListPlus } from 'lucide-react';
import type { ReactNode } from 'react';
import { useMutation } from '../api/hooks.ts';
import { IconButton } from '../controls/button.tsx';
import { toast } from '../controls/toast.tsx';

export function AddRowButton({ session }: { session: string }): ReactNode {
  const { mutate } = useMutation('cases.addRow', {
    onSuccess: ({ file, isNew }) =>
      isNew
        ? toast.success('Added to the dataset', {
            description: `It is a row of ${file}. Run or record it from the Tests tab.`,
          })
        : toast.info('It is in the dataset already', { description: file }),
  });
  return <IconButton size="sm" icon={ListPlus} label="Add to the dataset" onClick={() => mutate({ session })} />;
}
