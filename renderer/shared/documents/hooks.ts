import { useEffect } from 'react';
import { useStore } from 'zustand';
import { isWithin } from '#core/domain/resources/paths.ts';
import { useCommand } from '../navigation/commands.ts';
import { saveWorkflow } from './actions.ts';
import { useStores } from './current.ts';
import { type DocumentsState, isDirty, type OpenFile } from './documents.ts';
import { isDeclaration, LOADING, type WorkflowDocument, workflowFolder } from './workflows.ts';

/**
 * A workflow as it is being edited: its text, last good graph, problems and selection. Pick a part to redraw less:
 * `useWorkflowDocument(slug, (document) => document.selection)`.
 */
export function useWorkflowDocument(slug: string): WorkflowDocument;
export function useWorkflowDocument<Part>(slug: string, pick: (document: WorkflowDocument) => Part): Part;
export function useWorkflowDocument(slug: string, pick = (document: WorkflowDocument): unknown => document): unknown {
  const { documents, workflows } = useStores();
  useEffect(() => {
    void workflows.open(slug);
    return documents.show(workflowFolder(slug));
  }, [documents, workflows, slug]);
  return useStore(workflows.store, (all) => pick(all.get(slug) ?? LOADING));
}

/** Any text file of the workspace, or nothing while it loads. */
export function useDocument(path: string): OpenFile | undefined {
  const { documents } = useStores();
  useEffect(() => {
    void documents.open(path);
    return documents.show(path);
  }, [documents, path]);
  return useDocuments(({ files }) => files.get(path));
}

export function useDocuments<Part>(pick: (state: DocumentsState) => Part): Part {
  return useStore(useStores().documents.store, pick);
}

/** Whether there are unsaved edits at or below a workspace-relative path. It opens nothing. */
export function useUnsaved(place: string): boolean {
  return useDocuments(({ files }) => files.values().some((file) => isDirty(file) && isWithin(file.path, place)));
}

/** Offers Save, Undo and Redo, for a workflow or else for the declarations. */
export function useDocumentCommands(slug?: string): void {
  const { documents } = useStores();
  useCommand({
    id: 'documents.save',
    title: 'Save',
    keys: 'mod+s',
    menu: 'File',
    run: () => (slug === undefined ? documents.save(isDeclaration) : saveWorkflow(slug)),
  });
  useCommand({
    id: 'documents.undo',
    title: 'Undo',
    keys: 'mod+z',
    menu: 'Edit',
    enabled: useDocuments((state) => state.canUndo),
    run: () => documents.travel('undo'),
  });
  useCommand({
    id: 'documents.redo',
    title: 'Redo',
    keys: ['mod+shift+z', 'mod+y'],
    menu: 'Edit',
    enabled: useDocuments((state) => state.canRedo),
    run: () => documents.travel('redo'),
  });
}
