import { useQuery } from '@tanstack/react-query';
import { X } from 'lucide-react';
import { memo, type ReactNode, useRef, useState } from 'react';
import { codeOf, messageOf } from '#core/domain/basics/errors.ts';
import { turnsBack } from '#core/domain/kernel/deciders.ts';
import type { Choice } from '#core/domain/session/parks.ts';
import type { Item } from '#core/features/inbox/queue.ts';
import { call } from '#renderer/shared/api/call.ts';
import { useAction } from '#renderer/shared/api/hooks.ts';
import { useConnection } from '#renderer/shared/api/transport.ts';
import { Badge } from '#renderer/shared/controls/badge.tsx';
import { Button, IconButton } from '#renderer/shared/controls/button.tsx';
import { Dialog } from '#renderer/shared/controls/dialog.tsx';
import { Field } from '#renderer/shared/controls/field.tsx';
import { formatCount } from '#renderer/shared/controls/format.ts';
import { TextArea } from '#renderer/shared/controls/input.tsx';
import { Muted, Row, Spacer, Stack } from '#renderer/shared/controls/layout.tsx';
import { RelativeTime } from '#renderer/shared/controls/relative-time.tsx';
import { Banner } from '#renderer/shared/controls/states.tsx';
import { toast } from '#renderer/shared/controls/toast.tsx';
import { ChoiceButton } from '#renderer/shared/decisions/answer.tsx';
import { Decider } from '#renderer/shared/decisions/decider.tsx';
import { loadDraft, setDraft } from '#renderer/shared/decisions/draft.ts';
import { correctionsSeen, hasEdits } from '#renderer/shared/decisions/edits.ts';
import { evidenceSeen } from '#renderer/shared/decisions/evidence.tsx';
import { messagesSeen } from '#renderer/shared/decisions/late-messages.tsx';
import { usePlaces } from '#renderer/shared/decisions/places.ts';
import { headlineOf, keyOf, sourceOf } from '#renderer/shared/decisions/words.ts';
import styles from './lists.module.css';

interface BatchProps {
  items: Item[];
  onDecided: (keys: string[]) => void;
  onClose: () => void;
}

/** The place among an item's choices, from 1, of the one with this target, type and words. It is 0 if there is none. */
function numberIn({ choices }: Item, { to, type, description }: Choice): number {
  return choices.findIndex((other) => other.to === to && other.type === type && other.description === description) + 1;
}

function sharedChoices([first, ...rest]: Item[]): Choice[] {
  return first?.choices.filter((choice) => rest.every((item) => numberIn(item, choice) > 0)) ?? [];
}

/** The bar that takes the place of one item's buttons while several are selected. */
export function Batch({ items, onDecided, onClose }: BatchProps): ReactNode {
  // Fixed when the choice is made: what is confirmed is what was listed.
  const [plan, setPlan] = useState<{ items: Item[]; choice: Choice }>();
  const choices = sharedChoices(items);
  return (
    <>
      {items.length > 0 && (
        <Stack gap={2} className={styles.batch} role="group" aria-label="Batch">
          <Row>
            <strong>{formatCount(items.length, 'decision')} selected</strong>
            <Muted>
              {choices.length > 0
                ? 'Choose for all of them. You will be asked to confirm.'
                : 'They have no choice in common. Filter by workflow to decide many at once.'}
            </Muted>
            <Spacer />
            <IconButton size="sm" icon={X} label="Clear the selection" keys="escape" onClick={onClose} />
          </Row>
          <Row wrap>
            {choices.map((choice, index) => (
              <ChoiceButton
                key={choice.to + index}
                choice={choice}
                index={index}
                onChoose={() => setPlan({ items, choice })}
              />
            ))}
          </Row>
        </Stack>
      )}
      {plan && <Confirmation {...plan} onDecided={onDecided} onClose={() => setPlan(undefined)} />}
    </>
  );
}

interface Refusal {
  item: Item;
  reason: string;
  /** The connection broke while it was being sent, so it may have been decided. */
  isUnknown?: boolean;
}

function Confirmation({ items, choice, onDecided, onClose }: BatchProps & { choice: Choice }): ReactNode {
  const [comment, setComment] = useState('');
  const [progress, setProgress] = useState(0);
  const isStopped = useRef(false);
  const drafts = useQuery({
    queryKey: ['batch drafts', items.map(keyOf)],
    queryFn: () => Promise.all(items.map(loadDraft)),
    gcTime: 0,
  });
  const decide = useAction({
    async mutationFn() {
      const decided: string[] = [];
      const settled: string[] = [];
      const refusals: Refusal[] = [];
      for (const [index, item] of items.entries()) {
        if (isStopped.current) break;
        const own = drafts.data?.[index]?.trim();
        const both = [own, comment.trim()].filter(Boolean).join('\n\n');
        const seen = { evidence: evidenceSeen(item), messages: messagesSeen(item), corrections: correctionsSeen(item) };
        const input = { request: item.id, choice: numberIn(item, choice), comment: both, ...seen };
        const isSent = useConnection.getState() === 'open';
        try {
          if (hasEdits(item) && !turnsBack(choice))
            throw new Error('You have typed corrections for it. Approve it by itself.');
          const { isSettled } = await call('inbox.decide', input, item.workspace);
          decided.push(keyOf(item));
          if (isSettled) settled.push(keyOf(item));
          if (own) setDraft(item, '');
        } catch (error) {
          refusals.push({ item, ...refusalOf(error, isSent) });
        }
        setProgress(decided.length + refusals.length);
      }
      return { decided, settled, refusals };
    },
    onSuccess({ decided, settled, refusals }) {
      onDecided(settled);
      if (refusals.length > 0) return;
      toast.success(`${decided.length} of ${formatCount(items.length, 'decision')} made`, {
        description: choice.description + (settled.length < decided.length ? '. Others must still approve.' : ''),
      });
      onClose();
    },
  });

  if (decide.data) {
    const { decided, refusals } = decide.data;
    const isUnknown = refusals.some((refusal) => refusal.isUnknown);
    return (
      <Dialog
        title={`${decided.length} of ${formatCount(items.length, 'decision')} made${isUnknown ? ', and perhaps one more' : ''}`}
        description={
          isUnknown ? 'Signalbox stopped answering before these were confirmed:' : 'You did not decide these:'
        }
        onClose={onClose}
        footer={<Button onClick={onClose}>Done</Button>}
      >
        <ul className={styles.listed} tabIndex={0} aria-label="Not decided">
          {refusals.map(({ item, reason }) => (
            <li key={keyOf(item)}>
              <Stack gap={0}>
                <strong>{headlineOf(item)}</strong>
                <Muted>{reason}</Muted>
              </Stack>
            </li>
          ))}
        </ul>
      </Dialog>
    );
  }
  const cancel = (): void => {
    if (decide.isPending) isStopped.current = true;
    else onClose();
  };
  return (
    <Dialog
      role="alertdialog"
      title={`Decide ${formatCount(items.length, 'item')} at once?`}
      description={
        <>
          Each gets <strong>{choice.description}</strong>, which cannot be undone. One whose evidence has changed since
          you saw it, or since it was asked, stays in the inbox.
        </>
      }
      onClose={cancel}
      footer={
        <>
          <Decider />
          <Spacer />
          <Button onClick={cancel}>{decide.isPending ? 'Stop' : 'Cancel'}</Button>
          <Button
            variant="primary"
            busy={decide.isPending}
            disabled={!drafts.data}
            onClick={(event) => event.detail <= 1 && decide.mutate()}
          >
            {decide.isPending ? `${progress} of ${items.length}` : `Decide ${formatCount(items.length, 'item')}`}
          </Button>
        </>
      }
    >
      <Stack>
        {drafts.error && <Banner tone="danger">{drafts.error.message}</Banner>}
        <Field
          label="Comment for each"
          hint={drafts.data?.some(Boolean) ? 'It is added after the comment that an item already has.' : undefined}
        >
          <TextArea rows={2} value={comment} onChange={setComment} />
        </Field>
        <Listed items={items} comments={drafts.data} />
      </Stack>
    </Dialog>
  );
}

const Listed = memo(function Listed({ items, comments }: { items: Item[]; comments?: string[] }): ReactNode {
  const placeOf = usePlaces();
  return (
    <ul className={styles.listed} tabIndex={0} aria-label="To be decided">
      {items.map((item, index) => (
        <li key={keyOf(item)}>
          <Stack gap={0}>
            <span>{headlineOf(item)}</span>
            <Muted>
              {[sourceOf(item), placeOf(item)].filter(Boolean).join(' · ')} · <RelativeTime time={item.askedAt} />
            </Muted>
            {comments?.[index]?.trim() && <q>{comments[index]}</q>}
          </Stack>
          <Spacer />
          {!evidenceSeen(item) && <Badge>Not opened</Badge>}
        </li>
      ))}
    </ul>
  );
});

function refusalOf(error: unknown, isSent: boolean): Omit<Refusal, 'item'> {
  const code = codeOf(error);
  if (code === 'evidence-changed') return { reason: 'Its evidence has changed. Open it to decide.' };
  if (code === 'unread-message') return { reason: 'A message has come since it was asked. Open it to decide.' };
  if (code !== 'disconnected') return { reason: messageOf(error) };
  return isSent
    ? { reason: 'It may have been decided. If it still waits once Signalbox is back, it was not.', isUnknown: true }
    : { reason: 'It was not sent.' };
}
