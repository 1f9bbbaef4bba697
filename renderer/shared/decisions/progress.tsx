import { Forward, Pencil } from 'lucide-react';
import type { ReactNode } from 'react';
import { choicesOf } from '#core/domain/session/choices.ts';
import type { Evidence, Park } from '#core/domain/session/parks.ts';
import { type Correction, type Progress, type Signature, standingApprovals } from '#core/domain/session/progress.ts';
import type { RequestDetail } from '#core/features/inbox/request.ts';
import { useMutation } from '../api/hooks.ts';
import { Badge, StatusBadge } from '../controls/badge.tsx';
import { Button } from '../controls/button.tsx';
import { deferred } from '../controls/deferred.tsx';
import { formatDateTime } from '../controls/format.ts';
import { Card, Muted, Row, Stack } from '../controls/layout.tsx';
import { Menu } from '../controls/menu.tsx';
import { nameOf } from '../evidence/formats.ts';
import { Message } from './conversation.tsx';
import { EvidenceFile } from './evidence-file.tsx';
import styles from './item.module.css';

const Form = deferred(
  async () => (await import('./correction-form.tsx')).CorrectionForm,
  () => null,
);

/** What an open request's rules ask for, what has happened so far, and what this user may correct. */
export function Standing({ detail, files }: { detail: RequestDetail; files?: Evidence[] }): ReactNode {
  const { workspace, park, terms } = detail;
  if (!terms) return null;
  const { approvalsNeeded, escalatedTo, expiresAt, refusal } = terms;
  const mayHandOver = !refusal && terms.colleagues.length > 0;
  const mayCorrect = !refusal && terms.variables.length + terms.files.length > 0;
  return (
    <>
      {(approvalsNeeded > 1 || escalatedTo.length > 0 || mayHandOver || expiresAt) && (
        <Row wrap role="group" aria-label="Its rules">
          {approvalsNeeded > 1 && (
            <Badge tone="accent">
              {standingApprovals(park.progress).length} of {approvalsNeeded} approvals
            </Badge>
          )}
          {escalatedTo.length > 0 && <Badge tone="warning">Escalated to {escalatedTo.join(', ')}</Badge>}
          {mayHandOver && <HandOver detail={detail} />}
          {expiresAt && <Muted>Expires on {formatDateTime(expiresAt)}</Muted>}
        </Row>
      )}
      <Steps {...{ workspace, park }} progress={park.progress} />
      {mayCorrect && <Form {...{ detail, files }} />}
    </>
  );
}

/** The approvals, corrections and hand-over of a request, in order. */
export function Steps({
  workspace,
  park,
  progress = {},
}: {
  workspace: string;
  park: Park;
  progress?: Progress;
}): ReactNode {
  const { approvals = [], corrections = [], handedOver } = progress;
  const said = ({ by, at }: Signature, text = '') => ({ from: 'person', by, at: Date.parse(at), text }) as const;
  const steps = [
    ...corrections.map((correction, index) => ({
      at: correction.at,
      node: (
        <Stack key={`correction ${index}`} gap={1}>
          <Message remark={said(correction, 'file' in correction ? '' : changeOf(correction))}>
            <Badge icon={Pencil}>Corrected</Badge>
          </Message>
          {'file' in correction && (
            <EvidenceFile
              workspace={workspace}
              name={nameOf(correction.file)}
              file={{ path: correction.file, ...correction.after }}
              baseline={{ evidence: [{ path: correction.file, ...correction.before }], since: 'before the correction' }}
              defaultOpen={false}
            />
          )}
        </Stack>
      ),
    })),
    ...approvals.map((approval, index) => ({
      at: approval.at,
      node: (
        <Message
          key={`approval ${index}`}
          remark={{ ...said(approval, approval.comment), choice: choicesOf(park)[approval.choice - 1] }}
        >
          {approval.voided && <StatusBadge tone="warning">No longer counts</StatusBadge>}
        </Message>
      ),
    })),
    ...(handedOver ? [handedOver] : []).map((handed) => ({
      at: handed.at,
      node: (
        <Message key="handed" remark={said(handed)}>
          <Badge icon={Forward}>Handed it to {handed.to}</Badge>
        </Message>
      ),
    })),
  ].sort((a, b) => a.at.localeCompare(b.at));
  if (steps.length === 0) return null;
  return (
    <Card role="group" aria-label="So far" className={styles.decision}>
      <Stack gap={3}>{steps.map(({ node }) => node)}</Stack>
    </Card>
  );
}

export function changeOf(correction: Correction): string {
  if ('file' in correction) return `The text of ${nameOf(correction.file)}`;
  const [before = 'nothing', after] = [correction.before, correction.after].map((value) => JSON.stringify(value));
  return `${correction.variable}: ${before} → ${after}`;
}

function HandOver({ detail: { id: request, workspace, terms } }: { detail: RequestDetail }): ReactNode {
  const hand = useMutation('inbox.handOver', { workspace });
  return (
    <Menu
      trigger={
        <Button size="sm" icon={Forward} busy={hand.isPending}>
          Hand over
        </Button>
      }
      items={[
        { heading: 'Ask a colleague to take this' },
        ...(terms?.colleagues ?? []).map((to) => ({ label: to, onSelect: () => hand.mutate({ request, to }) })),
      ]}
    />
  );
}
