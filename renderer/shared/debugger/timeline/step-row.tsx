import type { CSSProperties, ReactNode } from 'react';
import { Spinner } from '../../controls/badge.tsx';
import { formatDuration } from '../../controls/format.ts';
import { costOf, tokensOf } from '../status.tsx';
import { depthOf, isVisit, type TimelineStep } from './timeline.ts';
import { type Words, wordsOf } from './words.ts';
import styles from './timeline.module.css';

/** `ahead` marks a step that lies after the one being looked at. `fault` is what went wrong at it, which its entry does not say. */
export function StepRow({ step, ahead, fault }: { step: TimelineStep; ahead?: boolean; fault?: string }): ReactNode {
  const { usage, durationMs } = step;
  const words: Words = { ...wordsOf(step), ...(fault && { tone: 'danger', note: fault, rule: undefined }) };
  return (
    <Line words={words} depth={depthOf(step)} heading={isVisit(step)} ahead={ahead}>
      {usage?.inputTokens !== undefined && <span className={styles.usage}>{tokensOf(usage)} tok</span>}
      {usage?.costUsd !== undefined && <span className={styles.usage}>{costOf(usage)}</span>}
      {durationMs !== undefined && <span>{formatDuration(durationMs)}</span>}
    </Line>
  );
}

/** Work that is under way, or held at a breakpoint, and so has no entry yet. */
export function PendingRow({ words, busy }: { words: Words; busy: boolean }): ReactNode {
  return <Line words={words}>{busy ? <Spinner size={12} /> : 'pending'}</Line>;
}

interface LineProps {
  words: Words;
  depth?: number;
  heading?: boolean;
  ahead?: boolean;
  children: ReactNode;
}

function Line({ words, depth = 0, heading, ahead, children }: LineProps): ReactNode {
  const { icon: Icon, tone = 'neutral', title, mono, text, note, rule } = words;
  return (
    <div
      className={styles.line}
      data-tone={tone}
      data-heading={heading || undefined}
      data-ahead={ahead || undefined}
      style={{ '--depth': heading ? 0 : depth + 1 } as CSSProperties}
    >
      <Icon size={14} />
      <span className={styles.words}>
        {mono ? <code>{title}</code> : <strong>{title}</strong>} {text}
      </span>
      <span className={styles.figures}>{children}</span>
      {note && (
        <span className={styles.note}>
          {rule && (
            <>
              Refused by <code>{rule}</code>:{' '}
            </>
          )}
          {note}
        </span>
      )}
    </div>
  );
}
