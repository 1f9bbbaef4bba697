import type { ReactNode } from 'react';
import type { RequestDetail } from '#core/features/inbox/request.ts';
import { Row, Spacer, Stack } from '../controls/layout.tsx';
import { QueryView } from '../controls/states.tsx';
import { hrefOf } from '../navigation/route.ts';
import { useWorkspace } from '../navigation/workspace.ts';
import { Choices, Reply } from './answer.tsx';
import { Conversation } from './conversation.tsx';
import { Errand } from './errand.tsx';
import { EvidenceList, useShownEvidence } from './evidence.tsx';
import { Standing } from './progress.tsx';
import { Question } from './question.tsx';
import { useRequest } from './use-request.ts';
import styles from './item.module.css';

interface DecisionFormProps {
  session: string;
  request: string;
  /** Keeps the evidence closed at first, where there is little room. Open, it scrolls under the choices. */
  folded?: boolean;
}

/**
 * Answers a session's pending request in place, bound to the evidence that opens there. `session` is the root's id,
 * and `request` its park's. It shows nothing once the request is answered.
 */
export function DecisionForm({ session, request, folded }: DecisionFormProps): ReactNode {
  const query = useRequest({ id: request, workspace: useWorkspace().id }, session);
  return (
    <QueryView query={query}>
      {(detail) => detail && !detail.decided && <Form key={request} detail={detail} folded={folded} />}
    </QueryView>
  );
}

function Form({ detail, folded }: { detail: RequestDetail; folded?: boolean }): ReactNode {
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
      <Errand detail={detail} />
      <Standing detail={detail} files={shown.files} />
      {shown.files && <EvidenceList folded={folded} detail={detail} files={shown.files} />}
      {wasAsked && conversation && <Conversation thread={conversation} />}
      <div className={folded ? undefined : styles.pinned}>
        {'transitions' in park ? <Choices compact detail={detail} shown={shown} /> : <Reply compact detail={detail} />}
      </div>
    </Stack>
  );
}
