import { ArrowRight, Eye, SendHorizontal, Wrench } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { CallSubject, Park } from '#core/domain/session/parks.ts';
import type { Move } from '#core/features/debugger/move.ts';
import { useMutation, useQuery } from '../../api/hooks.ts';
import { Button, IconButton } from '../../controls/button.tsx';
import { TextArea } from '../../controls/input.tsx';
import { Row, ScrollArea } from '../../controls/layout.tsx';
import { Markdown } from '../../controls/markdown.tsx';
import { QueryView } from '../../controls/states.tsx';
import { useDraft } from '../../decisions/draft.ts';
import { useWorkspace } from '../../navigation/workspace.ts';
import { LabelledValue } from '../details/labelled.tsx';
import { RequestDialog } from '../details/request.tsx';
import { ToolDialog } from './tool-dialog.tsx';
import styles from '../debugger.module.css';

const ADVANCE = 'archmax_advance';
const VERDICT = 'submit_verdict';
const VERDICTS = { ok: 'Pass', correct: 'Ask to correct', veto: 'Veto' };

interface PlayProps {
  session: string;
  park: Park;
  /** Shown above the instructions. */
  notice: ReactNode;
}

/** The user replies in the model's place: as the agent, as a grader, or as a rubric. */
export function PlayAgent(props: PlayProps): ReactNode {
  const move = useQuery('debug.move', { session: props.session, request: props.park.id });
  return <QueryView query={move}>{(asked) => <MoveForm {...props} {...asked} />}</QueryView>;
}

function MoveForm({ session, park, notice, request, role, instructions, edges }: PlayProps & Move): ReactNode {
  const [text, setText] = useDraft({ id: park.id, workspace: useWorkspace().id });
  const [dialog, setDialog] = useState<'prompt' | 'tool'>();
  const close = (): void => setDialog(undefined);
  const playing = useMutation('debug.play', { onSuccess: () => text && setText('') });
  const isAgent = role === 'agent';
  const play = (...calls: CallSubject[]): void => {
    if (playing.isIdle || playing.isError)
      playing.mutate({ session, request: park.id, text: isAgent ? text : '', calls });
  };
  const offers = (name: string): boolean => request.tools.some((tool) => tool.name === name);
  const last = request.messages.at(-1);

  return (
    <>
      <ScrollArea className={styles.content}>
        {notice}
        <div className={styles.heading}>
          <h3>
            You are the {role} in {park.title ?? park.state}
          </h3>
          <Button size="sm" variant="ghost" icon={Eye} onClick={() => setDialog('prompt')}>
            Full prompt
          </Button>
        </div>
        <Markdown>{instructions ?? ''}</Markdown>
        {last && (
          <LabelledValue label={last.role === 'tool' ? `Result of ${last.name}` : 'Last message'} value={last.text} />
        )}
      </ScrollArea>
      <div className={styles.composer}>
        <Row wrap gap={1} role="group" aria-label="Moves" className={styles.moves}>
          <Button size="sm" icon={Wrench} onClick={() => setDialog('tool')}>
            Call a tool…
          </Button>
          {offers(ADVANCE) &&
            edges.map(({ to, description }) => (
              <Button
                key={to}
                size="sm"
                icon={ArrowRight}
                aria-label={`Go to ${to}`}
                title={description}
                onClick={() =>
                  play({
                    tool: ADVANCE,
                    args: { to, reason: (!isAgent && text) || description || 'Chosen by a person.' },
                  })
                }
              >
                {to}
              </Button>
            ))}
          {offers(VERDICT) &&
            Object.entries(VERDICTS).map(([verdict, label]) => (
              <Button key={verdict} size="sm" onClick={() => play({ tool: VERDICT, args: { verdict, reason: text } })}>
                {label}
              </Button>
            ))}
        </Row>
        <TextArea
          rows={1}
          aria-label={isAgent ? 'Say' : 'Reason'}
          placeholder={isAgent ? 'Say something, with a move or alone…' : 'Your reason…'}
          value={text}
          onChange={setText}
        />
        {isAgent && (
          <IconButton
            icon={SendHorizontal}
            label="Reply and end the turn"
            disabled={text.trim() === ''}
            onClick={() => play()}
          />
        )}
      </div>
      {dialog === 'prompt' && <RequestDialog title="What the model would see" request={request} onClose={close} />}
      {dialog === 'tool' && <ToolDialog tools={request.tools} onCall={play} onClose={close} />}
    </>
  );
}
