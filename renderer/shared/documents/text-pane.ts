import { create } from 'zustand';
import { workflowFile } from '#core/domain/workflow/spec.ts';
import { call, useWorkspaceId } from '../api/call.ts';
import { toast } from '../controls/toast.tsx';
import { navigate, useRoute } from '../navigation/route.ts';
import { currentStores } from './current.ts';
import { selectionAt } from './selection.ts';

/** A line, counted from 1, or a dotted field. */
export type Place = number | string;

interface TextPane {
  /** Whether the Workflows view shows the text beside the canvas. */
  open: boolean;
  /** By workflow: the files that have a tab after `workflow.yaml`, and the one in front. */
  tabs: Readonly<Record<string, { files: readonly string[]; active: string } | undefined>>;
  /** A place that the editor of `file` has yet to go to. */
  target?: { file: string; place?: Place };
}

const OPEN_KEY = 'text-pane-open';

export const useTextPane = create<TextPane>(() => ({ open: localStorage.getItem(OPEN_KEY) === 'true', tabs: {} }));

useWorkspaceId.subscribe(() => useTextPane.setState({ tabs: {} }));

export function setTextPaneOpen(open: boolean): void {
  localStorage.setItem(OPEN_KEY, String(open));
  useTextPane.setState({ open });
}

export function showTab(slug: string, file: string): void {
  useTextPane.setState(({ tabs }) => {
    const files = tabs[slug]?.files ?? [];
    const known = file === workflowFile(slug) || files.includes(file);
    return { tabs: { ...tabs, [slug]: { files: known ? files : [...files, file], active: file } } };
  });
}

/** Its edits stay, and are saved with the rest. */
export function closeTab(slug: string, file: string): void {
  useTextPane.setState(({ tabs }) => {
    const files = tabs[slug]?.files.filter((other) => other !== file) ?? [];
    return { tabs: { ...tabs, [slug]: { files, active: files.at(-1) ?? workflowFile(slug) } } };
  });
}

/**
 * Shows a workspace-relative file in the text pane, from any view. A file outside `workflows/`, such as a skill,
 * opens beside the workflow `beside`, else the one on screen, else the first.
 */
export function revealInText(file: string, place?: Place, beside?: string): void {
  const { view, id } = useRoute.getState();
  const shown = view === 'workflows' ? id : undefined;
  const slug = /^workflows\/([^/]+)\//.exec(file)?.[1] ?? beside ?? shown;
  if (slug === undefined) return void revealBesideAny(file, place).catch(toast.error);
  if (slug !== shown) navigate(['workflows', slug]);
  if (typeof place === 'string' && file === workflowFile(slug))
    currentStores().workflows.select(slug, selectionAt(place));
  setTextPaneOpen(true);
  showTab(slug, file);
  useTextPane.setState({ target: { file, place } });
}

async function revealBesideAny(file: string, place?: Place): Promise<void> {
  const [first] = await call('workflows.list', {});
  if (first) revealInText(file, place, first.slug);
  else toast.info(`Create a workflow to edit ${file} here, or open it in another editor.`);
}
