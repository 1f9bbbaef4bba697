import type { ReactNode } from 'react';
import type { JsonObject } from '#core/domain/basics/json.ts';
import type { Park } from '#core/domain/session/parks.ts';
import { Code, JsonView } from '../controls/code.tsx';
import { formatDateTime } from '../controls/format.ts';
import { Card, Facts, Muted, Stack } from '../controls/layout.tsx';
import { Markdown } from '../controls/markdown.tsx';
import styles from './item.module.css';

const SHORT_CHARS = 200;

/** What the person is asked, who is meant to answer, and the call that it is about. */
export function Question({ park }: { park: Park }): ReactNode {
  const approvers = ('approvers' in park && park.approvers) || [];
  return (
    <>
      <Instructions park={park} />
      {approvers.length > 0 && <Muted>Approvers: {approvers.join(', ')}</Muted>}
      {park.kind === 'input' && park.resumeAt && (
        <Muted>With no answer, it carries on by itself on {formatDateTime(park.resumeAt)}.</Muted>
      )}
      {'replaced' in park && park.replaced && <Values title="Changed since that decision" values={park.replaced} />}
      {'call' in park && park.call && <Values label="The call" title={park.call.tool} values={park.call.args} />}
      {park.kind === 'repeat-effect' &&
        park.earlier?.map(({ tool, args }, index) => (
          <Values key={index} title={`Made earlier: ${tool}`} values={args} />
        ))}
    </>
  );
}

export function Instructions({ park }: { park: Park }): ReactNode {
  const { instructions, template } = 'transitions' in park ? park : {};
  const text = 'reason' in park ? park.reason : (template?.text ?? instructions);
  return text && <Markdown values={template?.values}>{text}</Markdown>;
}

function Values({ title, label = title, values }: { title: string; label?: string; values: JsonObject }): ReactNode {
  const facts = Object.entries(values).map(([name, value]) => {
    if (typeof value === 'object') return [name, <JsonView key={name} label={name} value={value} maxHeight={200} />];
    const text = String(value);
    const isShort = text.length <= SHORT_CHARS && !text.includes('\n');
    return [
      name,
      isShort ? (
        text
      ) : (
        <Code key={name} label={name} maxHeight={200}>
          {text}
        </Code>
      ),
    ];
  });
  return (
    <Card className={styles.call} role="group" aria-label={label}>
      <Stack gap={2}>
        <strong>{title}</strong>
        <Facts facts={Object.fromEntries(facts)} />
      </Stack>
    </Card>
  );
}
