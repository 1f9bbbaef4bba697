import { type ReactNode, useEffect, useState } from 'react';
import type { WorkspaceInfo } from '#core/api/areas/workspaces.ts';
import { call } from '#renderer/shared/api/call.ts';
import { useMutation } from '#renderer/shared/api/hooks.ts';
import { desktop } from '#renderer/shared/api/transport.ts';
import { confirm } from '#renderer/shared/controls/confirm.tsx';
import { Dialog } from '#renderer/shared/controls/dialog.tsx';
import { Field } from '#renderer/shared/controls/field.tsx';
import { TextInput } from '#renderer/shared/controls/input.tsx';
import { toast } from '#renderer/shared/controls/toast.tsx';
import { useCommand } from '#renderer/shared/navigation/commands.ts';
import { navigate } from '#renderer/shared/navigation/route.ts';

function show({ id }: WorkspaceInfo): void {
  navigate('/workflows', { params: { workspace: id } });
}

export async function openFolder(path: string): Promise<void> {
  show(await call('workspaces.open', { path }));
}

const PURPOSES = {
  'workspaces.open': {
    title: 'Open a folder',
    hint: 'A folder with workflows, .artf declarations, or both.',
    verb: 'Open',
  },
  'workspaces.create': {
    title: 'New workspace',
    hint: 'A new or empty folder. Everything stays in it as plain files.',
    verb: 'Create',
  },
};
type Purpose = keyof typeof PURPOSES;

/** The commands that open and close folders. The desktop app asks with the system's dialog, a browser for a typed path. */
export function Folders({ workspace }: { workspace?: WorkspaceInfo }): ReactNode {
  const [asking, setAsking] = useState<Purpose>();

  async function choose(purpose: Purpose): Promise<void> {
    if (!desktop) return setAsking(purpose);
    const path = await desktop.chooseFolder();
    if (path) show(await call(purpose, { path }));
  }

  async function close(): Promise<void> {
    const confirmed = await confirm({
      title: `Close “${workspace?.name}”?`,
      description: 'Its schedules and any work under way stop until you open it again. No file is removed.',
      confirmLabel: 'Close workspace',
    });
    if (!confirmed) return;
    await call('workspaces.close', {});
    navigate('/workflows');
  }

  useCommand({ id: 'workspace.new', title: 'New workspace…', menu: 'File', run: () => choose('workspaces.create') });
  useCommand({
    id: 'workspace.open',
    title: 'Open folder…',
    keys: 'mod+o',
    menu: 'File',
    run: () => choose('workspaces.open'),
  });
  useCommand({
    id: 'workspace.sample',
    title: 'Open the sample workspace',
    menu: 'File',
    run: async () => show(await call('workspaces.openSample', {})),
  });
  useCommand({ id: 'workspace.close', title: 'Close workspace', menu: 'File', enabled: !!workspace, run: close });

  useEffect(() => {
    addEventListener('dragover', acceptFiles);
    addEventListener('drop', openDropped);
    return () => {
      removeEventListener('dragover', acceptFiles);
      removeEventListener('drop', openDropped);
    };
  }, []);

  return asking && <PathDialog purpose={asking} onClose={() => setAsking(undefined)} />;
}

function acceptFiles(event: DragEvent): void {
  if (event.dataTransfer?.types.includes('Files')) event.preventDefault();
}

function openDropped(event: DragEvent): void {
  const file = event.dataTransfer?.files[0];
  if (!file || event.defaultPrevented) return;
  // The browser would leave the app to show the file.
  event.preventDefault();
  if (desktop) openFolder(desktop.pathOf(file)).catch(toast.error);
  else toast.info('A browser does not say where a dropped folder is. Use “Open folder” and type its path.');
}

function PathDialog({ purpose, onClose }: { purpose: Purpose; onClose: () => void }): ReactNode {
  const { title, hint, verb } = PURPOSES[purpose];
  const [path, setPath] = useState('');
  const [error, setError] = useState<string>();
  const open = useMutation(purpose, {
    onError: ({ message }) => setError(message),
    onSuccess(workspace) {
      onClose();
      show(workspace);
    },
  });
  return (
    <Dialog
      title={title}
      onClose={onClose}
      onSubmit={() => open.mutate({ path })}
      action={{ label: verb, busy: open.isPending }}
    >
      <Field label="Folder path" hint={hint} error={error}>
        <TextInput mono placeholder="~/my-project" value={path} onChange={setPath} />
      </Field>
    </Dialog>
  );
}
