import { MessageCircleQuestion, SendHorizontal } from 'lucide-react';
import { type ComponentProps, type KeyboardEvent, type ReactNode, useRef } from 'react';
import { codeOf, hasCode } from '#core/domain/basics/errors.ts';
import { turnsBack } from '#core/domain/kernel/deciders.ts';
import { choicesOf } from '#core/domain/session/choices.ts';
import type { Choice } from '#core/domain/session/parks.ts';
import type { RequestDetail } from '#core/features/inbox/request.ts';
import { call } from '../api/call.ts';
import { useAction } from '../api/hooks.ts';
import { queryClient } from '../api/query-client.ts';
import { Button } from '../controls/button.tsx';
import { TextArea } from '../controls/input.tsx';
import { Muted, Row, Spacer, Stack } from '../controls/layout.tsx';
import { useIsNarrow } from '../controls/narrow.ts';
import { Banner } from '../controls/states.tsx';
import { toast } from '../controls/toast.tsx';
import { nameOf } from '../evidence/formats.ts';
import { runCommand, useCommand } from '../navigation/commands.ts';
import { usePrincipal } from '../navigation/workspace.ts';
import { Decider } from './decider.tsx';
import { useDraft } from './draft.ts';
import { dropEdits, useEdits, useNewCorrections } from './edits.ts';
import { valuesFor } from './errand.tsx';
import { EvidenceNotice, type Shown } from './evidence.tsx';
import { LateMessageNotice, useLateMessages } from './late-messages.tsx';
import { changeOf } from './progress.tsx';
import { looksOf } from './words.ts';
import styles from './item.module.css';

const MAX_COMMENT_CHARS = 100_000;

export interface AnswerProps {
  detail: RequestDetail;
  /** Inside another view: there is little room, and the single keys of triage are not free. */
  compact?: boolean;
  /** This user's answer was accepted. `what` names it. */
  onAnswered?: (what: string) => void;
}

/** A refusal may be the first that this window hears of someone else's answer. */
function showWhoWon(): void {
  for (const method of ['inbox.request', 'inbox.list']) void queryClient.invalidateQueries({ queryKey: [method] });
}

/** The comment box, and one button for each way to answer. */
export function Choices({ detail, shown, compact = false, onAnswered }: AnswerProps & { shown: Shown }): ReactNode {
  const { id: request, workspace, session, park, hasAgent, terms } = detail;
  const choices = choicesOf(park);
  const late = useLateMessages(detail);
  const principal = usePrincipal();
  const corrected = useNewCorrections(detail, principal?.name);
  const edits = useEdits(detail);
  const edited = Object.keys(edits);
  const [comment, setComment] = useDraft(detail);
  const decide = useAction({
    mutationFn: (choice: Choice) =>
      call(
        'inbox.decide',
        {
          request,
          choice: choices.indexOf(choice) + 1,
          to: choice.to,
          comment,
          values: valuesFor(park, choice.to) || undefined,
          evidence: shown.files,
          messages: late.count,
          corrections: corrected.count,
          set: turnsBack(choice) ? undefined : edits,
        },
        workspace,
      ),
    onSuccess({ isSettled }, { description }) {
      if (comment) setComment('');
      dropEdits(detail);
      if (isSettled) onAnswered?.(`You chose: ${description}`);
      // Its own corrections are no news to this window.
      else shown.showNext();
    },
    onError(error) {
      // Outside the inbox this form goes when its request does, and would take the message with it.
      if (compact && codeOf(error) === 'already-decided') toast.error(error);
      shown.recheck();
      showWhoWon();
    },
  });
  const ask = useAction({
    mutationFn: () => call('sessions.reply', { session, message: comment }, workspace),
    onSuccess: () => setComment(''),
  });
  const isBusy = decide.isPending || decide.data?.isSettled === true;
  const canDecide =
    shown.files !== undefined &&
    shown.outdated.length === 0 &&
    late.unread.length === 0 &&
    corrected.unseen.length === 0;
  const isNarrow = useIsNarrow();
  const canAsk = hasAgent && comment.trim() !== '' && !isBusy && !ask.isPending;
  const error = ask.error ?? (hasCode(decide.error, ['evidence-changed', 'unread-message']) ? null : decide.error);
  // An unknown outcome has no right answer to lead anyone to.
  const main = park.kind === 'decision' ? choices.find(({ type }) => type === 'approve') : undefined;

  if (terms?.refusal) return <Banner>{terms.refusal}</Banner>;
  const hasApproved = terms?.approved !== undefined && edited.length === 0;
  return (
    <Stack gap={2}>
      {hasApproved && <Banner tone="success">You have approved this. It waits for someone else.</Banner>}
      {corrected.unseen.length > 0 ? (
        <Banner
          tone="warning"
          title={`${corrected.unseen[0]?.by} has just corrected this.`}
          action={
            <Button
              size="sm"
              onClick={() => {
                corrected.markSeen();
                shown.showNext();
              }}
            >
              I have seen it
            </Button>
          }
        >
          <div className={styles.late}>{corrected.unseen.map(changeOf).join('\n')}</div>
        </Banner>
      ) : (
        <EvidenceNotice shown={shown} />
      )}
      <LateMessageNotice {...late} />
      {error && <Banner tone="danger">{error.message}</Banner>}
      {edited.length > 0 && <Muted>An approval takes your corrections to {edited.map(nameOf).join(', ')}.</Muted>}
      <Composer
        label="Comment"
        placeholder={
          compact || isNarrow
            ? 'Comment…'
            : `Add a comment to your decision${hasAgent ? ', or a question for the agent' : ''}…`
        }
        {...{ compact, text: comment, onChange: setComment, onSend: () => canAsk && ask.mutate() }}
      >
        {hasAgent && (
          <Button
            title="Sends the text as a question, and decides nothing"
            icon={MessageCircleQuestion}
            disabled={!canAsk}
            busy={ask.isPending}
            onClick={() => ask.mutate()}
          >
            Ask the agent
          </Button>
        )}
      </Composer>
      <Row wrap>
        {choices.map((choice, index) => (
          <ChoiceButton
            key={choice.to + index}
            choice={choice}
            index={compact ? undefined : index}
            variant={choice === main ? 'primary' : 'secondary'}
            size={compact ? 'md' : 'lg'}
            disabled={!canDecide || (hasApproved && terms?.approved === index + 1)}
            busy={isBusy && decide.variables === choice}
            onChoose={() => {
              ask.reset();
              if (!isBusy && valuesFor(park, choice.to) !== false) decide.mutate(choice);
            }}
          />
        ))}
        {principal?.kind === 'owner' && <Spacer />}
        <Decider isOverride={terms?.isOverride} />
      </Row>
    </Stack>
  );
}

/** The answer to a session that waits for input. */
export function Reply({ detail, compact = false, onAnswered }: AnswerProps): ReactNode {
  const { id: request, workspace } = detail;
  const [message, setMessage] = useDraft(detail);
  const send = useAction({
    mutationFn: () => call('inbox.answer', { request, message }, workspace),
    onSuccess() {
      setMessage('');
      onAnswered?.('Your answer was sent');
    },
    onError: showWhoWon,
  });
  if (detail.terms?.refusal) return <Banner>{detail.terms.refusal}</Banner>;
  const canSend = message.trim() !== '' && !send.isPending;
  return (
    <Stack gap={2}>
      {send.error && <Banner tone="danger">{send.error.message}</Banner>}
      <Composer
        label="Your answer"
        placeholder="Write your answer…"
        {...{ compact, text: message, onChange: setMessage, onSend: () => canSend && send.mutate() }}
      >
        <Button
          variant="primary"
          icon={SendHorizontal}
          keys="mod+enter"
          disabled={!canSend}
          onClick={() => send.mutate()}
        >
          Send
        </Button>
      </Composer>
    </Stack>
  );
}

interface ComposerProps {
  label: string;
  placeholder: string;
  text: string;
  compact: boolean;
  onChange: (text: string) => void;
  onSend: () => void;
  /** The button that sends it. */
  children: ReactNode;
}

function Composer({ label, placeholder, text, compact, onChange, onSend, children }: ComposerProps): ReactNode {
  const box = useRef<HTMLTextAreaElement>(null);
  useCommand({
    id: 'inbox.write',
    title: 'Write a comment or an answer',
    menu: 'Edit',
    keys: compact ? [] : ['c', 'r'],
    run: () => box.current?.focus(),
  });
  return (
    <div className={styles.composer}>
      <TextArea
        ref={box}
        rows={1}
        aria-label={label}
        placeholder={placeholder}
        maxLength={MAX_COMMENT_CHARS}
        value={text}
        onChange={onChange}
        onKeyDown={(event) => {
          if (event.key === 'Escape') event.currentTarget.blur();
          if (event.key !== 'Enter' || !(event.metaKey || event.ctrlKey)) return;
          event.preventDefault();
          onSend();
        }}
      />
      {children}
    </div>
  );
}

interface ChoiceButtonProps extends Pick<ComponentProps<typeof Button>, 'variant' | 'size' | 'disabled' | 'busy'> {
  choice: Choice;
  /** Its place among the choices, which gives it a number key. */
  index?: number;
  onChoose: () => void;
}

/** Its key only moves the focus to it, and Enter then decides: a decision cannot be undone, so no single slip makes one. */
export function ChoiceButton({ choice, index = Infinity, onChoose, ...look }: ChoiceButtonProps): ReactNode {
  const shortcut = index < 9 ? String(index + 1) : undefined;
  const button = useRef<HTMLButtonElement>(null);
  return (
    <>
      {shortcut && <ChoiceKey {...{ choice, shortcut }} run={() => button.current?.focus({ focusVisible: true })} />}
      <Button
        ref={button}
        size="lg"
        className={styles.choice}
        icon={looksOf(choice).icon}
        keys={shortcut}
        onKeyDown={guardChoice}
        onKeyUp={(event) => event.key === ' ' && event.preventDefault()}
        // By the second click of a double click, the next item's button may be under the pointer.
        onClick={(event) => event.detail <= 1 && onChoose()}
        {...look}
      >
        {choice.description}
      </Button>
    </>
  );
}

/** Only a fresh Enter presses a choice. Space scrolls, as it does everywhere else in the inbox, and Esc takes the pick back. */
function guardChoice(event: KeyboardEvent<HTMLElement>): void {
  if (event.key === 'Escape') event.currentTarget.blur();
  if (event.key === ' ') runCommand(event.shiftKey ? 'inbox.pageUp' : 'inbox.pageDown');
  if (event.key === ' ' || (event.key === 'Enter' && event.repeat)) event.preventDefault();
}

function ChoiceKey({ choice, shortcut, run }: { choice: Choice; shortcut: string; run: () => void }): ReactNode {
  useCommand({
    id: `inbox.choose${shortcut}`,
    title: `Pick “${choice.description}”, then press Enter`,
    menu: 'Run',
    keys: shortcut,
    run,
  });
  return null;
}
