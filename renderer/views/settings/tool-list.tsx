import { type ReactNode, useState } from 'react';
import { Badge } from '#renderer/shared/controls/badge.tsx';
import { CopyButton } from '#renderer/shared/controls/button.tsx';
import { TextInput } from '#renderer/shared/controls/input.tsx';
import { Disclosure, Muted, Row, Spacer, Stack } from '#renderer/shared/controls/layout.tsx';
import styles from './tools-section.module.css';

const FEW = 8;
const MOST_SHOWN = 50;

interface Tool {
  name: string;
  description: string;
  repeatable: boolean;
}

/** The tools of a server or a connection, of which there may be thousands. */
export function ToolList({ tools }: { tools: readonly Tool[] }): ReactNode {
  const [filter, setFilter] = useState('');
  if (tools.length === 0) return null;
  const wanted = filter.trim().toLowerCase();
  const found = tools.filter(({ name, description }) => `${name} ${description}`.toLowerCase().includes(wanted));
  return (
    <Disclosure title="Tools" detail={tools.length} defaultOpen={tools.length <= FEW}>
      <Stack gap={2}>
        {tools.length > FEW && (
          <TextInput aria-label="Find a tool" placeholder="Find a tool…" value={filter} onChange={setFilter} />
        )}
        <ul className={styles.tools}>
          {found.slice(0, MOST_SHOWN).map(({ name, description, repeatable }) => (
            <li key={name}>
              <Row>
                <code>{name}</code>
                <CopyButton text={name} label={`Copy ${name}`} />
                <Spacer />
                {repeatable && <Badge>Safe to repeat</Badge>}
              </Row>
              <Muted className={styles.description} title={description}>
                {description}
              </Muted>
            </li>
          ))}
        </ul>
        {found.length === 0 && <Muted>No tool matches.</Muted>}
        {found.length > MOST_SHOWN && <Muted>And {found.length - MOST_SHOWN} more. Type to narrow the list.</Muted>}
      </Stack>
    </Disclosure>
  );
}
