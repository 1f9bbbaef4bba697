import { Play, Workflow } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { parseWorkflow } from '#core/domain/workflow/parse.ts';
import { useMutation, useQuery } from '#renderer/shared/api/hooks.ts';
import { Button } from '#renderer/shared/controls/button.tsx';
import { Card, Muted, Row, ScrollArea, Spacer, ViewHeader } from '#renderer/shared/controls/layout.tsx';
import { EmptyState, QueryView } from '#renderer/shared/controls/states.tsx';
import { StartDialog } from '#renderer/shared/debugger/start/start-dialog.tsx';
import { navigate } from '#renderer/shared/navigation/route.ts';

/** The workflows for someone who starts them and does not edit them. */
export function Launcher(): ReactNode {
  const list = useQuery('workflows.list', {}, { topics: ['files'] });
  const [chosen, setChosen] = useState<ReturnType<typeof parseWorkflow>['draft']>();
  const load = useMutation('workflows.text', {
    onSuccess: (text, { workflow }) => setChosen(parseWorkflow(text, workflow).draft),
  });
  return (
    <>
      <ViewHeader title="Workflows" />
      <QueryView query={list}>
        {(workflows) =>
          workflows.length === 0 ? (
            <EmptyState icon={Workflow} title="There are no workflows yet">
              An author adds them.
            </EmptyState>
          ) : (
            <ScrollArea padded>
              {workflows.map(({ slug, title = slug, disabled, errors }) => (
                <Card key={slug}>
                  <Row>
                    <strong>{title}</strong>
                    <Muted>{disabled ? 'Turned off' : errors > 0 ? 'It has errors' : slug}</Muted>
                    <Spacer />
                    <Button
                      icon={Play}
                      aria-label={`Run ${title}`}
                      disabled={disabled}
                      onClick={() => load.mutate({ workflow: slug })}
                    >
                      Run
                    </Button>
                  </Row>
                </Card>
              ))}
            </ScrollArea>
          )
        }
      </QueryView>
      {chosen && (
        <StartDialog
          workflow={chosen}
          onClose={() => setChosen(undefined)}
          onStarted={(id) => navigate(['sessions', id])}
        />
      )}
    </>
  );
}
