import { FileSpreadsheet, Rows3 } from 'lucide-react';
import { type DragEvent, type ReactNode, useRef, useState } from 'react';
import { call } from '#renderer/shared/api/call.ts';
import { useAction, useQuery } from '#renderer/shared/api/hooks.ts';
import { upload } from '#renderer/shared/api/transfers.ts';
import { Button } from '#renderer/shared/controls/button.tsx';
import { Field } from '#renderer/shared/controls/field.tsx';
import { Row, ScrollArea, Section, Stack, Table, ViewHeader } from '#renderer/shared/controls/layout.tsx';
import { RelativeTime } from '#renderer/shared/controls/relative-time.tsx';
import { Select } from '#renderer/shared/controls/select.tsx';
import { Banner, EmptyState } from '#renderer/shared/controls/states.tsx';
import { costOf } from '#renderer/shared/debugger/status.tsx';
import { hrefOf, navigate, setParams, useRoute } from '#renderer/shared/navigation/route.ts';
import { useMay } from '#renderer/shared/navigation/workspace.ts';
import { useWorkflowTitles } from '../workflow-titles.ts';
import { BatchPage } from './batch-page.tsx';
import { tallyOf } from './words.ts';
import styles from './batches.module.css';

/** One batch, or with no id, the way to begin one and those that there are. */
export function BatchesPage({ id }: { id: string }): ReactNode {
  const mayOperate = useMay('operate');
  if (id) return <BatchPage key={id} id={id} />;
  return (
    <>
      <ViewHeader title="Batches" icon={Rows3} />
      <ScrollArea padded>
        <Stack gap={6} className={styles.narrow}>
          {mayOperate && <NewBatch />}
          <EarlierBatches />
        </Stack>
      </ScrollArea>
    </>
  );
}

function NewBatch(): ReactNode {
  const workflows = useQuery('workflows.list', {}, { topics: ['files'] }).data ?? [];
  const named = useRoute(({ params }) => params.workflow);
  const workflow = workflows.length === 1 ? workflows[0] : workflows.find(({ slug }) => slug === named);
  const triggers = workflow?.triggers.map(({ id }) => id) ?? [];
  const [picked, setPicked] = useState('manual');
  const trigger = triggers.includes(picked) ? picked : triggers[0];
  const [isOver, setIsOver] = useState(false);
  const chooser = useRef<HTMLInputElement>(null);
  const open = useAction({
    async mutationFn(file: File) {
      if (!workflow) throw new Error('Choose the workflow first.');
      return call('batches.open', { workflow: workflow.slug, trigger, name: file.name, upload: await upload(file) });
    },
    onSuccess: ({ id }) => navigate('sessions', { params: { batch: id } }),
  });

  function drop(event: DragEvent): void {
    event.preventDefault();
    setIsOver(false);
    const [file] = event.dataTransfer.files;
    if (file) open.mutate(file);
  }

  return (
    <Section title="Run a workflow for each row of a file" description="Each row becomes a session of its own.">
      <Row gap={3}>
        <Field label="Workflow to run">
          <Select
            value={workflow?.slug}
            onChange={(slug) => setParams({ workflow: slug })}
            options={workflows.map(({ slug, title, disabled }) => ({ value: slug, label: title, disabled }))}
          />
        </Field>
        {triggers.length > 1 && (
          <Field label="Trigger">
            <Select value={trigger} onChange={setPicked} options={triggers} />
          </Field>
        )}
      </Row>
      <div
        className={styles.drop}
        data-over={isOver || undefined}
        onDragOver={() => setIsOver(true)}
        onDragLeave={() => setIsOver(false)}
        onDrop={drop}
      >
        <EmptyState
          icon={FileSpreadsheet}
          title="Drop a CSV, Excel or JSON Lines file here"
          action={
            <Button busy={open.isPending} onClick={() => chooser.current?.click()}>
              Choose a file…
            </Button>
          }
        >
          Nothing runs yet. Next, you match its columns to the workflow’s inputs.
        </EmptyState>
      </div>
      <input
        ref={chooser}
        hidden
        type="file"
        accept=".csv,.tsv,.txt,.xlsx,.xls,.jsonl,.ndjson"
        onChange={({ target }) => {
          const file = target.files?.[0];
          target.value = '';
          if (file) open.mutate(file);
        }}
      />
      {open.error && <Banner tone="danger">{open.error.message}</Banner>}
    </Section>
  );
}

function EarlierBatches(): ReactNode {
  const { data: batches = [], error } = useQuery('batches.list', {}, { topics: ['sessions'] });
  const titles = useWorkflowTitles();
  if (error) return <Banner tone="danger">{error.message}</Banner>;
  return (
    batches.length > 0 && (
      <Section title="Earlier batches">
        <Table>
          <thead>
            <tr>
              <th>File</th>
              <th>Workflow</th>
              <th>Rows</th>
              <th data-numeric>Cost</th>
              <th data-numeric>Begun</th>
            </tr>
          </thead>
          <tbody>
            {batches.map((batch) => (
              <tr key={batch.id}>
                <td>
                  <a href={hrefOf('sessions', { batch: batch.id })}>{batch.source}</a>
                </td>
                <td>{titles.get(batch.workflow) ?? batch.workflow}</td>
                <td>{tallyOf(batch)}</td>
                <td data-numeric>{costOf(batch)}</td>
                <td data-numeric>
                  <RelativeTime time={batch.createdAt} />
                </td>
              </tr>
            ))}
          </tbody>
        </Table>
      </Section>
    )
  );
}
