import { call, useWorkspaceId } from '../api/call.ts';
import { transport, useConnection } from '../api/transport.ts';
import { confirm } from '../controls/confirm.tsx';
import { Documents, isDirty } from './documents.ts';
import { type AskToPin, WorkflowDocuments } from './workflows.ts';

interface Stores {
  documents: Documents;
  workflows: WorkflowDocuments;
}

const AFFECTS_VALIDATION = /^(workflows|skills|signalbox\.toml|\.mcp\.json)(\/|$)/;

const byWorkspace = new Map<string | undefined, Stores>();

const askToPin: AskToPin = ({ from, to, pin }) =>
  confirm({
    title: `Pin this workflow to contract ${pin}?`,
    description: `It names no contract, so one is inferred from the keys that it uses. This edit would take it from contract ${from} to ${to}, which grants default tools differently. Pinning writes runtime.version, so that no edit changes it unnoticed.`,
    confirmLabel: `Pin to contract ${pin}`,
  });

/** The open files of this window's workspace. They stay open, edits and all, while it shows another. */
export function currentStores(workspace: string | undefined = useWorkspaceId.getState()): Stores {
  const stores = byWorkspace.get(workspace) ?? createStores(workspace);
  byWorkspace.set(workspace, stores);
  return stores;
}

export function useStores(): Stores {
  return currentStores(useWorkspaceId());
}

function createStores(workspace: string | undefined): Stores {
  const documents = new Documents((method, input) => call(method, input, workspace), {
    storage: localStorage,
    prefix: `unsent-draft ${workspace} `,
  });
  const workflows = new WorkflowDocuments(documents, askToPin);
  const catchUp = (place?: string): void => {
    void documents.refresh(place);
    if (place === undefined || AFFECTS_VALIDATION.test(place)) workflows.revalidate();
  };
  transport.subscribe((event) => {
    if (event.type !== 'changed' || (workspace && event.workspace !== workspace)) return;
    if (event.topic === 'files') catchUp(event.key);
    if (event.topic === 'mcp') workflows.revalidate();
    if (event.topic === 'drafts' && event.key) void documents.draftDropped(event.key);
  });
  useConnection.subscribe((state, before) => {
    if (state !== 'open' || before !== 'lost') return;
    catchUp();
    void documents.flushDrafts();
  });
  // A watcher can miss a change, as on a network drive.
  addEventListener('focus', () => void documents.refresh());
  addEventListener('beforeunload', (event) => {
    void documents.flushDrafts();
    // What the browser keeps is out of reach from another port.
    if (useConnection.getState() === 'lost' && documents.files.some(isDirty)) event.preventDefault();
  });
  return { documents, workflows };
}
