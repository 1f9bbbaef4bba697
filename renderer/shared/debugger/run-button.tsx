import { Play } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Button } from '../controls/button.tsx';
import { useWorkflowDocument } from '../documents/hooks.ts';
import { useCommand } from '../navigation/commands.ts';
import { StartDialog } from './start/start-dialog.tsx';

export function RunButton({ workflow: slug }: { workflow: string }): ReactNode {
  const workflow = useWorkflowDocument(slug, (document) => document.workflow);
  const [open, setOpen] = useState(false);
  const show = (): void => setOpen(true);
  useCommand({
    id: 'debug.run',
    title: 'Run this workflow',
    keys: 'mod+enter',
    menu: 'Run',
    enabled: !!workflow,
    run: show,
  });
  return (
    <>
      <Button variant="primary" icon={Play} disabled={!workflow} onClick={show}>
        Run
      </Button>
      {open && workflow && <StartDialog workflow={workflow} onClose={() => setOpen(false)} />}
    </>
  );
}
