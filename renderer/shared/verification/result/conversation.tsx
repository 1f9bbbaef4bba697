import { MessagesSquare, SendHorizontal } from 'lucide-react';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { codeOf } from '#core/domain/basics/errors.ts';
import { type Json, parseJson } from '#core/domain/basics/json.ts';
import type { ToolCall } from '#core/domain/session/model.ts';
import type { ConversationEntry } from '#core/verify/review/conversation.ts';
import type { Block } from '#core/verify/review/tools/output.ts';
import { useMutation, useQuery } from '../../api/hooks.ts';
import { Badge, Spinner } from '../../controls/badge.tsx';
import { Button } from '../../controls/button.tsx';
import { Code, JsonView } from '../../controls/code.tsx';
import { TextInput } from '../../controls/input.tsx';
import { Disclosure, Muted, Row, ScrollArea } from '../../controls/layout.tsx';
import { Markdown } from '../../controls/markdown.tsx';
import { EmptyState, QueryView } from '../../controls/states.tsx';
import { StateBadge, stateOf } from '../words.tsx';
import { Blocks } from './tool-output.tsx';
import shared from '../artifacts.module.css';
import styles from './result.module.css';

type Said = Extract<ConversationEntry, { type: 'message' }>;

interface ConversationProps {
  requestId: string;
  running: boolean;
  /** Why the review stands still, if it does. */
  waiting: string | null;
}

/** An Agent review's conversation, live while it runs, with a box for follow-up questions once it has ended. */
export function Conversation({ requestId, running, waiting }: ConversationProps): ReactNode {
  const query = useQuery(
    'reviews.conversation',
    { ref: requestId },
    { topics: running ? ['runs'] : [], keepPrevious: true },
  );
  const [question, setQuestion] = useState('');
  const ask = useMutation('reviews.ask', { onSuccess: () => (setQuestion(''), void query.refetch()) });
  const end = useRef<HTMLDivElement>(null);
  const count = query.data?.entries.length;
  const follows = running || !ask.isIdle;
  useEffect(() => {
    if (follows) end.current?.scrollIntoView({ block: 'nearest' });
  }, [follows, count, ask.isPending]);

  if (codeOf(query.error) === 'no-conversation') {
    return (
      <EmptyState icon={MessagesSquare} title="No conversation">
        {running ? 'The review is about to begin.' : 'The model was never asked, or the conversation has been pruned.'}
      </EmptyState>
    );
  }
  return (
    <QueryView query={query}>
      {({ entries, system }) => (
        <>
          <ScrollArea className={styles.conversation} role="log" aria-label="Conversation">
            <Entries entries={entries} system={system} />
            {ask.isPending && <p className={styles.question}>{ask.variables.question}</p>}
            {(running || ask.isPending) && (
              <Row>
                <Spinner /> <Muted>{waiting ?? 'The model is working…'}</Muted>
              </Row>
            )}
            <div ref={end} className={styles.end} />
          </ScrollArea>
          {entries.some(({ type }) => type === 'outcome') && (
            <form
              className={styles.ask}
              onSubmit={(event) => {
                event.preventDefault();
                if (!ask.isPending) ask.mutate({ ref: requestId, question });
              }}
            >
              <TextInput
                aria-label="Question for the reviewer"
                placeholder="Ask the reviewer a question. The verdict stays as it is."
                value={question}
                onChange={setQuestion}
              />
              <Button type="submit" icon={SendHorizontal} busy={ask.isPending} disabled={question.trim() === ''}>
                Ask
              </Button>
            </form>
          )}
        </>
      )}
    </QueryView>
  );
}

function Entries({ entries, system }: { entries: ConversationEntry[]; system: string }): ReactNode {
  const answers = new Map(
    entries.flatMap((entry) =>
      entry.type === 'message' && entry.message.role === 'tool' ? [[entry.message.callId, entry]] : [],
    ),
  );
  return entries.map((entry, index) => {
    if (entry.type === 'outcome') {
      const { outcome } = entry;
      const state = outcome.result?.verdict ?? stateOf({ status: 'ERROR', ...outcome });
      return (
        <div key={index} className={styles.outcome}>
          <StateBadge state={state} />
        </div>
      );
    }
    const { message } = entry;
    if (message.role === 'tool') return null;
    if (message.role === 'user') {
      return index === 0 ? (
        <Disclosure key={index} title="What the model was told">
          <Code>{`${system}\n\n${message.text}`}</Code>
        </Disclosure>
      ) : (
        <p key={index} className={styles.question}>
          {message.text}
        </p>
      );
    }
    const answer = parsed(message.text);
    const reasoning = message.reasoning
      ?.map(({ text }) => text)
      .join('\n\n')
      .trim();
    return (
      <div key={index} className={styles.turn}>
        {reasoning && (
          <Disclosure title="Reasoning">
            <Markdown>{reasoning}</Markdown>
          </Disclosure>
        )}
        {answer ? (
          <Disclosure title="Its answer">
            <JsonView value={answer} />
          </Disclosure>
        ) : (
          message.text && <Markdown>{message.text}</Markdown>
        )}
        {message.toolCalls?.map((call) => (
          <ToolExchange key={call.id} call={call} answer={answers.get(call.id)} />
        ))}
      </div>
    );
  });
}

function ToolExchange({ call, answer }: { call: ToolCall; answer?: Said }): ReactNode {
  const result = answer?.message.role === 'tool' ? answer.message : undefined;
  const args = Object.values(call.args).map((value) => (typeof value === 'string' ? value : JSON.stringify(value)));
  const data = result && parsed(result.text);
  const blocks: Block[] = [
    data ? { type: 'json', data } : { type: 'text', text: result?.text ?? 'This call has no answer.' },
    ...(result?.images ?? [])
      .filter((image) => 'base64' in image)
      .map(({ mediaType, base64 }) => ({
        type: 'image' as const,
        mimeType: mediaType,
        data: base64,
      })),
  ];
  return (
    <Disclosure
      title={
        <>
          <code>{call.name}</code>
          <Muted className={shared.clipped}>{call.malformedArgs ?? args.join(' · ')}</Muted>
        </>
      }
      action={result?.isError && <Badge tone="danger">Failed</Badge>}
    >
      {args.length > 1 && <Code label="Arguments">{JSON.stringify(call.args)}</Code>}
      <Blocks blocks={blocks} label={`Answer of ${call.name}`} />
      {answer?.detail && (
        <>
          <Muted>Not shown to the model:</Muted>
          <Code maxHeight={200}>{answer.detail}</Code>
        </>
      )}
    </Disclosure>
  );
}

function parsed(text: string): Json | undefined {
  try {
    return text.startsWith('{') ? parseJson(text) : undefined;
  } catch {
    return undefined;
  }
}
