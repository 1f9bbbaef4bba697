import { ArrowRight, Eye } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { ModelRequest, ToolDefinition } from '#core/models/model.ts';
import type { JsonObject } from '#core/pure/json.ts';
import type { CallSubject, Park } from '#core/session/parks.ts';
import type { Session } from '#core/session/session.ts';
import { useMutation, useQuery } from '../../api/hooks.ts';
import { Button } from '../../controls/button.tsx';
import { Code } from '../../controls/code.tsx';
import { Combobox } from '../../controls/combobox.tsx';
import { Field } from '../../controls/field.tsx';
import { TextArea } from '../../controls/input.tsx';
import { Disclosure, Muted, Row, Stack } from '../../controls/layout.tsx';
import { Markdown } from '../../controls/markdown.tsx';
import { SchemaForm } from '../../controls/schema-form/schema-form.tsx';
import { initialValue, schemaIssues } from '../../controls/schema-form/schema.ts';
import { QueryView } from '../../controls/states.tsx';
import styles from '../debugger.module.css';
import { RequestDialog } from '../details/request.tsx';
import { inOneLine } from '../timeline/words.ts';

const ADVANCE = 'archmax_advance';
const VERDICT = 'submit_verdict';
const VERDICTS = { ok: 'Pass', correct: 'Ask for a correction', veto: 'Veto' };

/** The user replies in the model's place: as the agent, as a grader, or as a rubric. */
export function PlayAgent({ session, park }: { session: Session; park: Park }): ReactNode {
  const move = useQuery('debug.move', { session: session.id, request: park.id });
  return <QueryView query={move}>{(asked) => <Move session={session.id} park={park} {...asked} />}</QueryView>;
}

interface MoveProps {
  session: string;
  park: Park;
  request: ModelRequest;
  role: string;
  instructions?: string;
  edges: { to: string; description: string }[];
}

function Move({ session, park, request, role, instructions, edges }: MoveProps): ReactNode {
  const [text, setText] = useState('');
  const [toolName, setToolName] = useState<string>();
  const [showing, setShowing] = useState(false);
  const playing = useMutation('debug.play');
  const play = (calls: CallSubject[], said: string = text): void =>
    playing.mutate({ session, request: park.id, text: said, calls });
  const tool = request.tools.find(({ name }) => name === toolName);
  const offers = (name: string): boolean => request.tools.some((each) => each.name === name);
  const last = request.messages.at(-1);
  const isAgent = role === 'agent';

  return (
    <>
      <div className={styles.heading}>
        <h3>
          You are the {role} in {park.title ?? park.state}
        </h3>
        <Button size="sm" variant="ghost" icon={Eye} onClick={() => setShowing(true)}>
          Full prompt
        </Button>
      </div>
      {showing && (
        <RequestDialog title="What the model would see" request={request} onClose={() => setShowing(false)} />
      )}
      <Markdown>{(isAgent ? instructions : request.system) ?? ''}</Markdown>
      {last && (
        <Disclosure
          title={last.role === 'tool' ? `Result of ${last.name}` : 'Last message'}
          detail={inOneLine(last.text).slice(0, 40)}
          defaultOpen={last.role === 'tool' && last.isError}
        >
          <Code maxHeight={200}>{last.text}</Code>
        </Disclosure>
      )}
      <Field label="Call a tool">
        <Combobox
          placeholder="Choose a tool…"
          value={toolName}
          options={request.tools.map(({ name, description }) => ({ value: name, description }))}
          onChange={setToolName}
        />
      </Field>
      {tool && <ToolForm key={tool.name} tool={tool} onCall={(args) => play([{ tool: tool.name, args }])} />}
      <Field
        label={isAgent ? 'Say' : 'Reason'}
        hint={isAgent && 'It goes with a call or a move. Alone, it ends the turn.'}
      >
        <TextArea rows={1} value={text} onChange={setText} />
      </Field>
      <Row wrap role="group" aria-label="Moves">
        {offers(ADVANCE) &&
          edges.map(({ to, description }) => (
            <Button
              key={to}
              size="sm"
              icon={ArrowRight}
              title={description}
              onClick={() =>
                play([
                  { tool: ADVANCE, args: { to, reason: (!isAgent && text) || description || 'Chosen by a person.' } },
                ])
              }
            >
              Go to {to}
            </Button>
          ))}
        {offers(VERDICT) &&
          Object.entries(VERDICTS).map(([verdict, label]) => (
            <Button
              key={verdict}
              size="sm"
              onClick={() => play([{ tool: VERDICT, args: { verdict, reason: text } }], '')}
            >
              {label}
            </Button>
          ))}
        {isAgent && (
          <Button size="sm" disabled={text.trim() === ''} onClick={() => play([])}>
            Reply and end the turn
          </Button>
        )}
      </Row>
    </>
  );
}

function ToolForm({ tool, onCall }: { tool: ToolDefinition; onCall: (args: JsonObject) => void }): ReactNode {
  const { name, description, inputSchema } = tool;
  const [args, setArgs] = useState(() => initialValue(inputSchema));
  const [tried, setTried] = useState(false);
  const issues = schemaIssues(inputSchema, args);
  function submit(): void {
    setTried(true);
    if (Object.keys(issues).length === 0) onCall(args);
  }
  return (
    <Stack role="group" aria-label={`Arguments of ${name}`}>
      <Muted>{description}</Muted>
      <SchemaForm schema={inputSchema} value={args} onChange={setArgs} issues={tried ? issues : undefined} />
      <Row>
        <Button size="sm" onClick={submit}>
          Call {name}
        </Button>
      </Row>
    </Stack>
  );
}
