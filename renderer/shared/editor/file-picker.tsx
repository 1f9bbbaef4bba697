import type { ReactNode } from 'react';
import { normalisePath } from '#core/domain/resources/paths.ts';
import { workflowFile } from '#core/domain/workflow/spec.ts';
import { useQuery } from '../api/hooks.ts';
import { Combobox } from '../controls/combobox.tsx';
import { revealInText } from '../documents/text-pane.ts';
import { workflowFolder } from '../documents/workflows.ts';
import styles from './editor.module.css';

const WORKSPACE_FILES = ['AGENTS.md', 'signalbox.toml', '.mcp.json'];

function useFilesIn(folder: string): string[] {
  return useQuery('documents.list', { folder }, { topics: ['files'], key: folder }).data ?? [];
}

/** Opens the workflow's other files, the skills and the workspace's own. Any other name is a new file of the workflow. */
export function FilePicker({ slug }: { slug: string }): ReactNode {
  const folder = workflowFile(slug, '');
  const own = new Set([...useFilesIn(workflowFolder(slug)), workflowFile(slug, 'WORKFLOW.md')]);
  const paths = [...own, ...WORKSPACE_FILES, ...useFilesIn('skills')];
  return (
    <Combobox
      allowCustom
      aria-label="Open a file"
      placeholder="Open a file…"
      className={styles.picker}
      options={paths.map((path) => ({ value: path, label: own.has(path) ? path.slice(folder.length) : path }))}
      onChange={(choice) =>
        revealInText(paths.includes(choice) ? choice : (normalisePath(folder + choice) ?? choice), undefined, slug)
      }
    />
  );
}
