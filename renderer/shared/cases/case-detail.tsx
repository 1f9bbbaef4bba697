import { FilePen, History, Play, Table2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { CaseRecord } from '#core/domain/experiments/case-results.ts';
import { StatusBadge } from '../controls/badge.tsx';
import { Button, IconButton } from '../controls/button.tsx';
import { formatCost, formatDuration } from '../controls/format.ts';
import { Muted, Row, ScrollArea } from '../controls/layout.tsx';
import { Banner } from '../controls/states.tsx';
import { revealInText } from '../documents/text-pane.ts';
import { navigate } from '../navigation/route.ts';
import { type CaseItem, STANDINGS, titleOf } from './standing.ts';
import styles from './cases.module.css';

const MODE_WORDS = { replay: 'Replayed', live: 'Run with a model', record: 'Run with a model, to record it,' };
const RECORD_STANDINGS = { passed: 'passed', failed: 'failed', 'not-executed': 'unrun' } as const;

export function StandingBadge({ standing }: Pick<CaseItem, 'standing'>): ReactNode {
  const { word, ...look } = STANDINGS[standing];
  return (
    <StatusBadge plain busy={standing === 'running'} {...look}>
      {word}
    </StatusBadge>
  );
}

export function CaseDetail({ item, onReplay }: { item: CaseItem; onReplay?: () => void }): ReactNode {
  const { file, dataset, description, skip, problems, lines, lacksRecording, result } = item;
  const session = result?.divergedAt?.session ?? result?.sessionId;
  const failedFirst = result?.records.toSorted((a, b) => Number(b.status === 'failed') - Number(a.status === 'failed'));
  return (
    <ScrollArea padded role="region" aria-label="Case" className={styles.detail}>
      <div>
        <Row gap={1}>
          <strong className={styles.title}>{titleOf(item)}</strong>
          {session && (
            <Button
              size="sm"
              icon={History}
              onClick={() => navigate(['sessions', session], { params: { step: result?.divergedAt?.seq } })}
            >
              Timeline
            </Button>
          )}
          <IconButton size="sm" icon={Play} label="Replay this case" disabled={!onReplay} onClick={onReplay} />
          {dataset && (
            <IconButton size="sm" icon={Table2} label="Edit the dataset" onClick={() => revealInText(dataset)} />
          )}
          <IconButton size="sm" icon={FilePen} label="Edit this case" onClick={() => revealInText(file)} />
        </Row>
        {description && <Muted>{description}</Muted>}
      </div>
      {skip !== undefined && <Banner title="Skipped.">{skip}</Banner>}
      {result?.isOutdated && <Banner>The workflow or the case has changed since this result.</Banner>}
      {result?.error && <Banner tone="danger">{result.error}</Banner>}
      {problems.length + (failedFirst?.length ?? 0) > 0 && (
        <ul className={styles.checks} aria-label="Checks">
          {problems.map(({ message, line, file: faulty }, index) => (
            <CheckRow key={index} standing="invalid" file={faulty} line={line}>
              {message}
            </CheckRow>
          ))}
          {failedFirst?.map((record, index) => (
            <CheckRow key={index} standing={RECORD_STANDINGS[record.status]} file={file} line={lines[record.step]}>
              <code>{record.kind}</code> {remarkOn(record)}
            </CheckRow>
          ))}
        </ul>
      )}
      {result ? (
        <Muted>
          {MODE_WORDS[result.mode]} in {formatDuration(result.durationMs)}
          {result.model && `, on ${result.model}`}
          {result.costUsd !== undefined && `, for ${formatCost(result.costUsd)}`}.
        </Muted>
      ) : (
        lacksRecording && <Muted>It has no recording yet. Record it once, and it replays with no model.</Muted>
      )}
    </ScrollArea>
  );
}

interface CheckRowProps extends Pick<CaseItem, 'standing' | 'file'> {
  line?: number;
  children: ReactNode;
}

function CheckRow({ standing, file, line, children }: CheckRowProps): ReactNode {
  return (
    <li>
      <button type="button" onClick={() => revealInText(file, line)}>
        <StandingBadge standing={standing} />
        <span>{children}</span>
        {line !== undefined && <Muted>line {line}</Muted>}
      </button>
    </li>
  );
}

function remarkOn({ detail = '', score, threshold }: CaseRecord): string {
  return score === undefined ? detail : `scored ${score}, and needs ${threshold}. ${detail}`;
}
