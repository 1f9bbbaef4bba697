import { Copy } from 'lucide-react';
import type { ReactNode } from 'react';
import { useMutation } from '#renderer/shared/api/hooks.ts';
import { Button } from '#renderer/shared/controls/button.tsx';
import { confirm } from '#renderer/shared/controls/confirm.tsx';
import { Banner } from '#renderer/shared/controls/states.tsx';

export function CopyNotice({ original }: { original: string }): ReactNode {
  const adopt = useMutation('workspaces.adopt');

  async function ask(): Promise<void> {
    const confirmed = await confirm({
      title: 'Make this copy the live one?',
      description: `Its unfinished sessions go on from where they were copied, and its automation starts. Stop using ${original} first, and cancel here any session that has gone on there, or its work is done twice.`,
      confirmLabel: 'Make it live',
    });
    if (confirmed) adopt.mutate({});
  }

  return (
    <Banner
      flush
      tone="warning"
      icon={Copy}
      title="This folder is a copy."
      action={
        <Button size="sm" busy={adopt.isPending} onClick={() => void ask()}>
          Make it the live one…
        </Button>
      }
    >
      So that nothing is done twice, no session resumes here by itself, and no schedule, watch, webhook or timer fires.
    </Banner>
  );
}
