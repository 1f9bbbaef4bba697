import { Gavel } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Button } from '../../controls/button.tsx';
import { Dialog } from '../../controls/dialog.tsx';
import { ScrollArea } from '../../controls/layout.tsx';
import { DecisionForm } from '../../decisions/decision-form.tsx';
import styles from '../debugger.module.css';

interface DecisionProps {
  session: string;
  request: string;
  /** Shown above the form. */
  notice: ReactNode;
}

/** The pending decision, in place. A pane too short to show its choices also offers it in a dialog. */
export function Decision({ notice, ...asked }: DecisionProps): ReactNode {
  const [enlarged, setEnlarged] = useState(false);
  return (
    <div className={styles.decision}>
      <ScrollArea className={styles.content}>
        {notice}
        {!enlarged && <DecisionForm folded {...asked} />}
      </ScrollArea>
      <div className={styles.composer}>
        <Button size="sm" variant="primary" icon={Gavel} onClick={() => setEnlarged(true)}>
          Review and decide…
        </Button>
      </div>
      {enlarged && (
        <Dialog title="Review and decide" size="lg" onClose={() => setEnlarged(false)}>
          <DecisionForm {...asked} />
        </Dialog>
      )}
    </div>
  );
}
