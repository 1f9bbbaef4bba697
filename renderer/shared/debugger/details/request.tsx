import { type ReactNode, useState } from 'react';
import type { AssistantMessage, Message, ModelRequest } from '#core/domain/session/model.ts';
import { useQuery } from '../../api/hooks.ts';
import { Button, CopyButton } from '../../controls/button.tsx';
import { Code, JsonView } from '../../controls/code.tsx';
import { Dialog } from '../../controls/dialog.tsx';
import { formatCount } from '../../controls/format.ts';
import { Disclosure, Muted, Row, Spacer, Stack } from '../../controls/layout.tsx';
import { ErrorState } from '../../controls/states.tsx';
import { SegmentedControl } from '../../controls/toggle.tsx';
import { Labelled } from './labelled.tsx';

const MESSAGES_AT_FIRST = 30;

/** The request behind a reply, rebuilt from the journal. */
export function ReplyRequestDialog({
  onClose,
  ...step
}: {
  session: string;
  seq: number;
  onClose: () => void;
}): ReactNode {
  const { data, error } = useQuery('debug.request', step);
  const title = 'Request and reply';
  if (data) return <RequestDialog title={title} {...data} onClose={onClose} />;
  return (
    error && (
      <Dialog title={title} onClose={onClose}>
        <ErrorState error={error} />
      </Dialog>
    )
  );
}

interface RequestDialogProps {
  title: string;
  request: ModelRequest;
  reply?: AssistantMessage;
  onClose: () => void;
}

export function RequestDialog({ title, request, reply, onClose }: RequestDialogProps): ReactNode {
  const [form, setForm] = useState<'read' | 'json'>('read');
  return (
    <Dialog title={title} size="lg" onClose={onClose}>
      <Stack>
        <Row>
          <SegmentedControl
            label="Form"
            value={form}
            onChange={setForm}
            options={[
              { value: 'read', label: 'Readable' },
              { value: 'json', label: 'JSON' },
            ]}
          />
          <Spacer />
          <CopyButton label="Copy as JSON" text={JSON.stringify({ request, reply }, null, 2)} />
        </Row>
        {form === 'json' ? (
          <JsonView label="Request as JSON" value={{ request, reply }} />
        ) : (
          <Readable request={request} reply={reply} />
        )}
      </Stack>
    </Dialog>
  );
}

function Readable({ request, reply }: Pick<RequestDialogProps, 'request' | 'reply'>): ReactNode {
  const { system, volatile, tools, messages } = request;
  const [limit, setLimit] = useState(MESSAGES_AT_FIRST);
  const hidden = Math.max(0, messages.length - limit);
  return (
    <Stack gap={2}>
      <Disclosure title="System prompt" detail={formatCount(system.length, 'character')} defaultOpen={!volatile}>
        <Code>{system}</Code>
      </Disclosure>
      {volatile && (
        <Disclosure title="Prompt of this state" detail={formatCount(volatile.length, 'character')} defaultOpen>
          <Code>{volatile}</Code>
        </Disclosure>
      )}
      <Disclosure title="Tools" detail={tools.length}>
        {tools.map(({ name, description, inputSchema }) => (
          <Disclosure key={name} title={<code>{name}</code>}>
            <Muted>{description}</Muted>
            <JsonView value={inputSchema} />
          </Disclosure>
        ))}
      </Disclosure>
      <Disclosure title="Messages" detail={messages.length} defaultOpen={!reply}>
        {hidden > 0 && (
          <Button size="sm" onClick={() => setLimit(limit * 4)}>
            Show earlier messages ({hidden})
          </Button>
        )}
        {messages.slice(hidden).map((message, index) => (
          <MessageView key={hidden + index} message={message} />
        ))}
      </Disclosure>
      {reply && (
        <Disclosure title="Reply" defaultOpen>
          <MessageView message={reply} />
        </Disclosure>
      )}
    </Stack>
  );
}

function MessageView({ message }: { message: Message }): ReactNode {
  const { reasoning = [], toolCalls = [] } = message.role === 'assistant' ? message : {};
  return (
    <>
      {reasoning.length > 0 && (
        <Labelled label="reasoning">
          <Code maxHeight={240}>{reasoning.map(({ text }) => text).join('\n\n')}</Code>
        </Labelled>
      )}
      {message.text && (
        <Labelled label={message.role === 'tool' ? `result of ${message.name}` : message.role}>
          <Code maxHeight={240}>{message.text}</Code>
        </Labelled>
      )}
      {toolCalls.map(({ id, name, args, malformedArgs }) => (
        <Labelled key={id} label={`assistant calls ${name}`}>
          <JsonView maxHeight={240} value={malformedArgs ?? args} />
        </Labelled>
      ))}
    </>
  );
}
