import { type ReactNode, useMemo, useState } from 'react';
import { Button } from '../../controls/button.tsx';
import { Muted, Stack } from '../../controls/layout.tsx';
import { Markdown } from '../../controls/markdown.tsx';
import { type Journal, useDraft, useWholeTexts } from '../feed.ts';
import { speechOf } from '../timeline/timeline.ts';
import styles from '../debugger.module.css';

const PAGE = 20;

/** What the person and the agent have said, and the reply that is being written. */
export function Conversation({ journal }: { journal: Journal }): ReactNode {
  const [limit, setLimit] = useState(PAGE);
  const all = useMemo(() => journal.steps.filter(speechOf), [journal.steps]);
  const shown = all.slice(-limit);
  const draft = useDraft(journal);
  useWholeTexts(
    journal,
    shown.flatMap((step) => step.clipped),
  );
  if (all.length === 0 && !draft) return null;
  return (
    <Stack gap={2} role="group" aria-label="Conversation">
      {all.length > limit && (
        <Button size="sm" variant="ghost" onClick={() => setLimit(limit + PAGE * 5)}>
          Show earlier messages
        </Button>
      )}
      {shown.map((step) => {
        const { role, text = '' } = speechOf(step) ?? {};
        return (
          <div key={step.id} className={styles.speech} data-role={role}>
            {role === 'user' ? <p className={styles.verbatim}>{text}</p> : <Markdown>{text}</Markdown>}
          </div>
        );
      })}
      {draft?.reasoning && <Muted className={styles.verbatim}>{draft.reasoning}</Muted>}
      {draft?.text && <p className={styles.verbatim}>{draft.text}</p>}
    </Stack>
  );
}
