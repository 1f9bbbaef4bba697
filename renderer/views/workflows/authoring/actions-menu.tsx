import { CirclePause, CirclePlay, Copy, Ellipsis, Pencil, Rows3, ShieldCheck, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { setField, slugProblem } from '#core/domain/editing/operations.ts';
import { workflowFile } from '#core/domain/workflow/spec.ts';
import { call, useWorkspaceId } from '#renderer/shared/api/call.ts';
import { useAction } from '#renderer/shared/api/hooks.ts';
import { queryClient } from '#renderer/shared/api/query-client.ts';
import { IconButton } from '#renderer/shared/controls/button.tsx';
import { confirm } from '#renderer/shared/controls/confirm.tsx';
import { Dialog } from '#renderer/shared/controls/dialog.tsx';
import { Field } from '#renderer/shared/controls/field.tsx';
import { TextInput } from '#renderer/shared/controls/input.tsx';
import { Stack } from '#renderer/shared/controls/layout.tsx';
import { Menu, type MenuItem } from '#renderer/shared/controls/menu.tsx';
import { Banner } from '#renderer/shared/controls/states.tsx';
import { toast } from '#renderer/shared/controls/toast.tsx';
import { editWorkflow } from '#renderer/shared/documents/actions.ts';
import { currentStores } from '#renderer/shared/documents/current.ts';
import { useUnsaved, useWorkflowDocument } from '#renderer/shared/documents/hooks.ts';
import { showMentions } from '#renderer/shared/documents/mentions.ts';
import { workflowFolder } from '#renderer/shared/documents/workflows.ts';
import { useCommand } from '#renderer/shared/navigation/commands.ts';
import { navigate } from '#renderer/shared/navigation/route.ts';
import { artifactHref } from '#renderer/shared/verification/routes.ts';
import { Dependents } from './dependents.tsx';
import { useNaming, useWorkflowSlugs } from './name-fields.tsx';
import { useNewWorkflow } from './new-workflow.tsx';
import { openWorkflow } from './open-workflow.ts';

/** The "…" menu of the open workflow: declare, duplicate, rename, disable, delete. `items`, such as exports, come first. */
export function WorkflowActionsMenu({ slug, items = [] }: { slug: string; items?: readonly MenuItem[] }): ReactNode {
  const disabled = useWorkflowDocument(slug, ({ workflow }) => workflow?.disabled ?? false);
  const [dialog, setDialog] = useState<'declare' | 'duplicate' | 'rename'>();
  const close = (): void => setDialog(undefined);
  const declare = (): void => setDialog('declare');
  const duplicate = (): void => setDialog('duplicate');
  const rename = (): void => setDialog('rename');
  const toggle = (): void => void setDisabled(slug, !disabled).catch(toast.error);
  const remove = (): void => void deleteWorkflow(slug).catch(toast.error);
  // The list, which has the button, may be hidden.
  const creating = useNewWorkflow();
  const verb = disabled ? 'Enable' : 'Disable';
  useCommand({ id: 'workflows.declare', title: 'Declare workflow as an Artifact…', menu: 'File', run: declare });
  useCommand({ id: 'workflows.duplicate', title: 'Duplicate workflow…', menu: 'File', run: duplicate });
  useCommand({ id: 'workflows.rename', title: 'Rename workflow…', menu: 'File', run: rename });
  useCommand({ id: 'workflows.disable', title: `${verb} workflow`, menu: 'File', run: toggle });
  useCommand({ id: 'workflows.delete', title: 'Delete workflow…', menu: 'File', run: remove });
  return (
    <>
      <Menu
        align="end"
        trigger={<IconButton icon={Ellipsis} label="Workflow actions" />}
        items={[
          ...items,
          items.length > 0 && 'separator',
          {
            label: 'Run a batch…',
            icon: Rows3,
            onSelect: () => navigate('sessions', { params: { batch: '', workflow: slug } }),
          },
          { label: 'Declare as an Artifact…', icon: ShieldCheck, onSelect: declare },
          { label: 'Duplicate…', icon: Copy, onSelect: duplicate },
          { label: 'Rename…', icon: Pencil, onSelect: rename },
          { label: verb, icon: disabled ? CirclePlay : CirclePause, onSelect: toggle },
          'separator',
          { label: 'Delete…', icon: Trash2, danger: true, onSelect: remove },
        ]}
      />
      {creating.dialog}
      {dialog === 'declare' && <DeclareDialog slug={slug} onClose={close} />}
      {dialog === 'duplicate' && <DuplicateDialog slug={slug} onClose={close} />}
      {dialog === 'rename' && <RenameDialog slug={slug} onClose={close} />}
    </>
  );
}

/** Saved at once: schedules and callers read the file, not the editor. */
async function setDisabled(slug: string, disabled: boolean): Promise<void> {
  if (!(await editWorkflow(slug, setField(['disabled'], disabled || undefined)))) return;
  await currentStores().documents.save(workflowFile(slug));
  if (disabled)
    toast.info(`Disabled ${slug}`, { description: 'It starts no new turns. Waiting sessions can still finish.' });
  else toast.success(`Enabled ${slug}`);
}

async function deleteWorkflow(slug: string): Promise<void> {
  const workspace = useWorkspaceId.getState();
  const { documents } = currentStores();
  const confirmed = await confirm({
    title: `Delete ${slug}?`,
    description: `${workflowFolder(slug)} moves to Signalbox's trash with its hooks, cases and unsaved edits. Its sessions stay.`,
    details: <Dependents slug={slug} action="delete" />,
    confirmLabel: 'Delete workflow',
    danger: true,
  });
  if (!confirmed) return;
  await documents.save(workflowFolder(slug));
  const { ticket, folder } = await call('authoring.delete', { workflow: slug }, workspace);
  // The list on screen may still name it, and the bare route would open it again.
  await queryClient.invalidateQueries({ queryKey: ['workflows.list'] });
  navigate('/workflows');
  const undo = (): void => void call('authoring.restore', { ticket }, workspace).then(openWorkflow).catch(toast.error);
  toast.info(`Deleted ${slug}`, { description: `It is kept in ${folder}`, action: { label: 'Undo', run: undo } });
}

interface DialogProps {
  slug: string;
  onClose: () => void;
}

interface ActionDialogProps extends DialogProps {
  title: string;
  description: string;
  verb: string;
  check?: () => boolean;
  /** Runs once the workflow is saved, since it works on the files. */
  run: () => Promise<void>;
  children: ReactNode;
}

function ActionDialog({ slug, verb, check = () => true, run, children, ...dialog }: ActionDialogProps): ReactNode {
  const unsaved = useUnsaved(workflowFolder(slug));
  const action = useAction({
    mutationFn: () => currentStores().documents.save(workflowFolder(slug)).then(run).then(dialog.onClose),
  });
  return (
    <Dialog
      {...dialog}
      onSubmit={() => check() && action.mutate()}
      action={{ label: unsaved ? `Save and ${verb.toLowerCase()}` : verb, busy: action.isPending }}
    >
      <Stack>
        {children}
        {action.error && <Banner tone="danger">{action.error.message}</Banner>}
      </Stack>
    </Dialog>
  );
}

function DeclareDialog({ slug, onClose }: DialogProps): ReactNode {
  const run = async (): Promise<void> => {
    const { artifact, written, uncovered } = await call('authoring.declare', { workflow: slug });
    navigate(artifactHref(artifact));
    if (written.length === 0) toast.info(`${slug} is an Artifact already`, { description: 'No file was changed.' });
    else toast.success(`Declared ${slug} as an Artifact`, { description: `Added ${written.join(', ')}` });
    if (uncovered.length > 0) {
      toast.info(`A change to ${uncovered.join(' or ')} will not be noticed`, {
        description: 'An Artifact cannot follow a link out of the workspace.',
      });
    }
  };
  return (
    <ActionDialog
      title={`Declare ${slug} as an Artifact`}
      description="It must be valid, pass its cases on replay, and be signed off by a person."
      verb="Declare"
      {...{ slug, run, onClose }}
    >
      <p>
        All three lapse when anything that it rests on changes: its own folder, its skills and sub-workflows, AGENTS.md
        and the workspace's settings.
      </p>
      <p>Each of those gets a small .artf file, unless it has one. No existing file is changed.</p>
    </ActionDialog>
  );
}

function DuplicateDialog({ slug: from, onClose }: DialogProps): ReactNode {
  const name = useWorkflowDocument(from, ({ workflow }) => workflow?.title ?? from);
  const { title, slug, check, fields } = useNaming(`${name} copy`);
  const run = async (): Promise<void> => {
    await call('authoring.duplicate', { workflow: from, to: slug, title });
    await openWorkflow(slug);
  };
  return (
    <ActionDialog
      title={`Duplicate ${from}`}
      description="The copy gets its hooks and cases too. It is not declared as an Artifact."
      verb="Duplicate"
      slug={from}
      {...{ check, run, onClose }}
    >
      {fields}
    </ActionDialog>
  );
}

async function renameWorkflow(from: string, to: string): Promise<void> {
  await currentStores().documents.save(workflowFolder(from));
  const { changed, mentions } = await call('authoring.rename', { workflow: from, to });
  await openWorkflow(to);
  showMentions(from, mentions, to);
  toast.success(`Renamed ${from} to ${to}`, {
    description: changed.length > 0 ? `Also changed: ${changed.join(', ')}` : undefined,
  });
}

function RenameDialog({ slug: from, onClose }: DialogProps): ReactNode {
  const taken = useWorkflowSlugs();
  const [to, setTo] = useState(from);
  const [problem, setProblem] = useState<string>();
  const check = (): boolean => {
    const found = to === from ? 'That is its slug already.' : slugProblem(to, taken);
    setProblem(found);
    return found === undefined;
  };
  const run = async (): Promise<void> => {
    await renameWorkflow(from, to);
    currentStores().documents.recordAct([workflowFile(from), workflowFile(to)], (direction) =>
      direction === 'undo' ? renameWorkflow(to, from) : renameWorkflow(from, to),
    );
  };
  return (
    <ActionDialog
      title={`Rename ${from}`}
      description="Its folder moves, and what refers to it follows."
      verb="Rename"
      slug={from}
      {...{ check, run, onClose }}
    >
      <Field label="Slug" hint="To change only the name that people see, edit the workflow's title." error={problem}>
        <TextInput mono value={to} onChange={setTo} />
      </Field>
      <Dependents slug={from} action="rename" />
    </ActionDialog>
  );
}
