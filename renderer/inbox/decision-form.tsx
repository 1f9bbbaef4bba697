import type { ReactNode } from 'react';
import type { RequestDetail } from '#core/inbox/request.ts';
import { Row, Spacer, Stack } from '../controls/layout.tsx';
import { QueryView } from '../controls/states.tsx';
import { hrefOf } from '../shell/route.ts';
import { useWorkspace } from '../shell/workspace.ts';
import { Choices, Reply } from './item/answer.tsx';
import { Conversation } from './item/conversation.tsx';
import { EvidenceList, useShownEvidence } from './item/evidence.tsx';
import { Question } from './item/question.tsx';
import { useRequest } from './item/use-request.ts';

/**
 * Answers a session's pending request in place, bound to the evidence that opens there. `session` is the root's id,
 * and `request` its park's. It shows nothing once the request is answered.
 */
export function DecisionForm({ session, request }: { session: string; request: string }): ReactNode {
  const query = useRequest({ id: request, workspace: useWorkspace().id }, session);
  return (
    <QueryView query={query}>
      {(detail) => detail && !detail.decided && <Form key={request} detail={detail} />}
    </QueryView>
  );
}

function Form({ detail }: { detail: RequestDetail }): ReactNode {
  const { id, title, park, conversation } = detail;
  const shown = useShownEvidence(detail);
  const wasAsked = conversation?.remarks.slice(conversation.askedAt).some(({ from }) => from === 'person');
  return (
    <Stack gap={2} role="group" aria-label={title}>
      <Row>
        <strong>{title}</strong>
        <Spacer />
        <a href={hrefOf(['inbox', id])}>Open in the inbox</a>
      </Row>
      <Question park={park} />
      {shown.files && <EvidenceList folded detail={detail} files={shown.files} />}
      {wasAsked && conversation && <Conversation thread={conversation} />}
      {'transitions' in park ? <Choices compact detail={detail} shown={shown} /> : <Reply compact detail={detail} />}
    </Stack>
  );
}
