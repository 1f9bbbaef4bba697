import { ScrollText } from 'lucide-react';
import { useState } from 'react';
import type { ReactNode } from 'react';
import { useQuery } from '#renderer/shared/api/hooks.ts';
import { Button } from '#renderer/shared/controls/button.tsx';
import { Code, JsonView } from '#renderer/shared/controls/code.tsx';
import { Dialog } from '#renderer/shared/controls/dialog.tsx';
import { formatBytes, formatCount, formatTokens } from '#renderer/shared/controls/format.ts';
import { Disclosure, Muted, Section, Stack } from '#renderer/shared/controls/layout.tsx';
import { QueryView } from '#renderer/shared/controls/states.tsx';
import { useWorkflowDocument } from '#renderer/shared/documents/hooks.ts';

/** A rule of thumb for English text and JSON. Each model counts in its own way. */
const BYTES_PER_TOKEN = 4;

const sizeOf = (text: string): string => formatBytes(new Blob([text]).size);

/** What the agent is sent on entering a state, before any message. */
export function Prompt({ workflow, state }: { workflow: string; state: string }): ReactNode {
  const text = useWorkflowDocument(workflow, (document) => document.text);
  const query = useQuery('debug.prompt', { workflow, state, text }, { topics: ['files'], keepPrevious: true });
  const [reading, setReading] = useState(false);
  const bytes = query.data?.bytes;
  const size = bytes && `${formatBytes(bytes)}, about ${formatTokens(Math.round(bytes / BYTES_PER_TOKEN))} tokens`;
  return (
    <Disclosure flush defaultOpen title="Prompt" detail={size}>
      <QueryView query={query}>
        {({ system, volatile = '', tools }) => (
          <>
            <Button size="sm" icon={ScrollText} onClick={() => setReading(true)}>
              Read the exact prompt
            </Button>
            {reading && (
              <Dialog
                size="lg"
                title={`The prompt in ${state}`}
                description={`${size}. The conversation comes after it.`}
                onClose={() => setReading(false)}
              >
                <Stack gap={4}>
                  <Section title="For this state" action={<Muted>{sizeOf(volatile)}</Muted>}>
                    <Code label="The prompt for this state">{volatile}</Code>
                  </Section>
                  <Section
                    title="In every state"
                    description="Sent first, and cached."
                    action={<Muted>{sizeOf(system)}</Muted>}
                  >
                    <Code label="The prompt in every state">{system}</Code>
                  </Section>
                  <Section
                    title={formatCount(tools.length, 'tool')}
                    description="An MCP tool shows here by name only; a session also sends its schema."
                    action={<Muted>{sizeOf(JSON.stringify(tools))}</Muted>}
                  >
                    <JsonView label="Tool definitions" value={tools} />
                  </Section>
                </Stack>
              </Dialog>
            )}
          </>
        )}
      </QueryView>
    </Disclosure>
  );
}
