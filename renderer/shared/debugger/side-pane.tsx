import { ChevronsDown } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Button } from '../controls/button.tsx';
import { ScrollArea } from '../controls/layout.tsx';
import { Tabs } from '../controls/tabs.tsx';
import type { Debugging } from './debugging.ts';
import { Files } from './details/files.tsx';
import { StateTotals } from './details/state-totals.tsx';
import { StepDetails } from './details/step-details.tsx';
import { Variables } from './details/variables.tsx';
import { Now } from './now/now.tsx';
import styles from './debugger.module.css';

type Tab = 'step' | 'variables' | 'files' | 'states';

/** The chosen step or the present, and the session's variables, files and totals at that moment. */
export function SidePane({ debugging }: { debugging: Debugging }): ReactNode {
  const { step, journal } = debugging;
  const [tab, setTab] = useState<Tab>('step');
  return (
    <Tabs
      label="Details"
      value={tab}
      onChange={setTab}
      actions={
        step && (
          <Button
            size="sm"
            variant="ghost"
            icon={ChevronsDown}
            aria-label="Back to now"
            onClick={() => debugging.select(undefined)}
          >
            Now
          </Button>
        )
      }
      tabs={[
        { value: 'step', label: step ? 'Step' : 'Now' },
        { value: 'variables', label: 'Variables' },
        { value: 'files', label: 'Files' },
        { value: 'states', label: 'States' },
      ]}
    >
      {/* Always mounted, so that a glance elsewhere loses nothing that was typed. */}
      <div className={styles.panel} hidden={tab !== 'step' || step !== undefined}>
        <Now debugging={debugging} />
      </div>
      {(tab !== 'step' || step) && (
        <ScrollArea key={tab === 'step' ? step?.id : tab} className={styles.content}>
          {tab === 'step' && step && <StepDetails debugging={debugging} step={step} />}
          {tab === 'variables' && <Variables debugging={debugging} />}
          {tab === 'files' && <Files session={debugging.past} />}
          {tab === 'states' && <StateTotals journal={journal} onSelect={debugging.select} />}
        </ScrollArea>
      )}
    </Tabs>
  );
}
