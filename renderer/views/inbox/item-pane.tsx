import { CircleSlash } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Heading, Item } from '#core/features/inbox/queue.ts';
import type { RequestDetail } from '#core/features/inbox/request.ts';
import { Button, CopyButton } from '#renderer/shared/controls/button.tsx';
import { deferred } from '#renderer/shared/controls/deferred.tsx';
import { formatDateTime } from '#renderer/shared/controls/format.ts';
import { Card, Disclosure, Facts, Muted, Row, Stack, ViewHeader } from '#renderer/shared/controls/layout.tsx';
import { Banner, EmptyState, Loading, QueryView } from '#renderer/shared/controls/states.tsx';
import { Choices, Reply } from '#renderer/shared/decisions/answer.tsx';
import { Conversation, Message } from '#renderer/shared/decisions/conversation.tsx';
import { Overridden } from '#renderer/shared/decisions/decider.tsx';
import { useDraft } from '#renderer/shared/decisions/draft.ts';
import { Errand } from '#renderer/shared/decisions/errand.tsx';
import { EvidenceList, hasEvidence, useShownEvidence } from '#renderer/shared/decisions/evidence.tsx';
import { Header, Page, Part } from '#renderer/shared/decisions/page.tsx';
import { Standing, Steps } from '#renderer/shared/decisions/progress.tsx';
import { Question } from '#renderer/shared/decisions/question.tsx';
import { useRequest } from '#renderer/shared/decisions/use-request.ts';
import type { ItemKey } from '#renderer/shared/decisions/words.ts';
import { navigate } from '#renderer/shared/navigation/route.ts';
import { useMay, useWorkspace, useWorkspaces } from '#renderer/shared/navigation/workspace.ts';
import styles from '#renderer/shared/decisions/item.module.css';

const SignOff = deferred(
  async () => (await import('#renderer/shared/verification/sign-off.tsx')).SignOff,
  () => <Loading />,
);

interface ItemPaneProps {
  item: ItemKey;
  /** Its row in the list, if it has one. */
  heading?: Heading;
  /** What waits now, to offer the same session's next request. */
  waiting: readonly Item[];
  onOpen: (item: ItemKey) => void;
  /** Absent while the item is only being read, as when a batch is being chosen. */
  onAnswered?: (what: string) => void;
}

/** One request, waiting or decided. Mount it under the item's key. */
export function ItemPane({ heading: listed, ...props }: ItemPaneProps): ReactNode {
  // The row goes when someone answers, and the pane stays to say who.
  const [heading, setHeading] = useState(listed);
  if (listed && !heading) setHeading(listed);
  // A link to a sign-off that has ended finds no row. Its id begins with that of its Run.
  const isSignOff = heading ? heading.kind === 'sign-off' : props.item.id.startsWith('run-');
  return isSignOff ? <SignOffPane heading={heading} {...props} /> : <RequestPane heading={heading} {...props} />;
}

function SignOffPane({ item, heading, onAnswered }: ItemPaneProps): ReactNode {
  return (
    <>
      {heading ? <Header heading={heading} /> : <ViewHeader title="Sign-off" />}
      <Page title={heading?.title} subject={heading?.subject}>
        <SignOff
          workspace={item.workspace}
          requestId={item.id}
          onDone={(nextRunId) => onAnswered?.(nextRunId ? 'Verifying again' : 'Sign-off recorded')}
        />
      </Page>
    </>
  );
}

function RequestPane({ item, heading, waiting, onOpen, onAnswered }: ItemPaneProps): ReactNode {
  const [session] = useState(heading?.session);
  const mayRead = useMay('read');
  return (
    <QueryView query={useRequest(item, session)}>
      {(detail) => {
        if (!detail) return <Gone item={item} />;
        const next = waiting.find(
          (other) => other.workspace === item.workspace && other.session === detail.session && other.id !== item.id,
        );
        return (
          <>
            <Header
              heading={detail}
              round={detail.round}
              canOpenSession={mayRead && detail.conversation !== undefined}
            />
            {detail.decided && next && (
              <Banner
                flush
                action={
                  <Button size="sm" onClick={() => onOpen(next)}>
                    Open it
                  </Button>
                }
              >
                This session has a new request waiting.
              </Banner>
            )}
            {detail.decided ? (
              <Record detail={detail} decided={detail.decided} />
            ) : (
              <Open {...{ detail, onAnswered }} />
            )}
          </>
        );
      }}
    </QueryView>
  );
}

function Open({ detail, onAnswered }: Pick<ItemPaneProps, 'onAnswered'> & { detail: RequestDetail }): ReactNode {
  const { title, park, previous, conversation } = detail;
  const shown = useShownEvidence(detail);
  return (
    <>
      <Untrusted item={detail} />
      <Page title={title} subject={detail.subject}>
        <Stack gap={2} className={styles.question}>
          <Question park={park} />
          <Errand detail={detail} />
        </Stack>
        <Standing detail={detail} files={shown.files} />
        {previous && (
          <Card role="group" aria-label="The last round" className={styles.decision}>
            <Decision decided={previous} note={<Muted>in the last round,</Muted>} />
          </Card>
        )}
        {conversation && <Conversation thread={conversation} />}
        {hasEvidence(detail) && (
          <Part title="Evidence" files={shown.files}>
            {shown.files ? <EvidenceList detail={detail} files={shown.files} /> : !shown.error && <Loading />}
          </Part>
        )}
        <Ids detail={detail} />
      </Page>
      {onAnswered && (
        <div className={styles.footer} role="group" aria-label="Answer">
          {'transitions' in park ? (
            <Choices {...{ detail, shown, onAnswered }} />
          ) : (
            <Reply {...{ detail, onAnswered }} />
          )}
        </div>
      )}
    </>
  );
}

/** The shell says this of the window's own workspace. */
function Untrusted({ item }: { item: ItemKey }): ReactNode {
  const here = useWorkspace();
  const there = useWorkspaces().data?.open.find(({ id }) => id === item.workspace);
  if (!there || there.trusted || there.id === here.id) return null;
  const go = (): void => navigate(['inbox', item.id], { params: { workspace: there.id } });
  return (
    <Banner
      flush
      tone="warning"
      title={`“${there.name}” is not trusted.`}
      action={
        <Button size="sm" onClick={go}>
          Go to it
        </Button>
      }
    >
      Until it is, evidence in its mounts shows as missing, and the session may not be able to go on.
    </Banner>
  );
}

type Decided = NonNullable<RequestDetail['decided']>;

function Decision({ decided, note }: { decided: Decided; note?: ReactNode }): ReactNode {
  const { by, choice, comment, decidedAt, signedInBy } = decided;
  const isExpiry = signedInBy === 'system';
  return (
    <Message
      remark={{
        from: isExpiry ? 'workflow' : 'person',
        at: Date.parse(decidedAt),
        text: comment,
        by: isExpiry ? 'Expired' : by,
        choice,
      }}
    >
      <Overridden {...decided} />
      {note}
    </Message>
  );
}

function Record({ detail, decided }: { detail: RequestDetail; decided: Decided }): ReactNode {
  const { title, park, conversation } = detail;
  return (
    <Page title={title} subject={detail.subject}>
      <Stack gap={2} className={styles.question}>
        <Question park={park} />
      </Stack>
      <Part title={`Decided on ${formatDateTime(decided.decidedAt)}`}>
        <Steps workspace={detail.workspace} park={park} progress={decided} />
        <Card role="status" aria-label="The decision" className={styles.decision}>
          <Decision decided={decided} />
        </Card>
        <Unsent item={detail} sent={decided.comment} />
      </Part>
      {conversation ? <Conversation thread={conversation} /> : <Muted>Its session has been deleted.</Muted>}
      {hasEvidence(detail) && (
        <Part title="Evidence, as it was then" files={decided.evidence}>
          <EvidenceList detail={detail} files={decided.evidence} />
        </Part>
      )}
      <Ids detail={detail} />
    </Page>
  );
}

function Ids({ detail: { id, session, park, decided } }: { detail: RequestDetail }): ReactNode {
  const hashes = (decided?.evidence ?? []).map(({ path, hash }) => [
    path,
    hash && <code key={path}>sha256:{hash}</code>,
  ]);
  return (
    <Disclosure title={<Muted>Details</Muted>}>
      <Facts
        facts={{
          Asked: formatDateTime(park.createdAt),
          'Signed in by': decided?.signedInBy !== 'system' && decided?.signedInBy !== 'owner' && decided?.signedInBy,
          Workflow: <code>{park.workflow}</code>,
          State: <code>{park.state}</code>,
          Session: <code>{session}</code>,
          'Sub-workflow session': park.delegation && <code>{park.session}</code>,
          Request: <code>{id}</code>,
          ...Object.fromEntries(hashes),
        }}
      />
    </Disclosure>
  );
}

/** What this user had typed when someone else answered first. */
function Unsent({ item, sent }: { item: ItemKey; sent?: string }): ReactNode {
  const [text, setText] = useDraft(item);
  if (['', sent].includes(text.trim())) return null;
  return (
    <Banner
      tone="warning"
      title="What you wrote was not sent:"
      action={
        <Row gap={1}>
          <CopyButton text={text} />
          <Button size="sm" onClick={() => setText('')}>
            Discard
          </Button>
        </Row>
      }
    >
      <p className={styles.verbatim}>{text}</p>
    </Banner>
  );
}

function Gone({ item }: { item: ItemKey }): ReactNode {
  return (
    <EmptyState icon={CircleSlash} title="This is no longer waiting" action={<Unsent item={item} />}>
      Its session got the input that it waited for, was cancelled, or has asked anew.
    </EmptyState>
  );
}
