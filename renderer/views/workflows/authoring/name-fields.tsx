import { type ReactNode, useState } from 'react';
import { slugOf, slugProblem, uniqueSlug } from '#core/domain/editing/operations.ts';
import { useQuery } from '#renderer/shared/api/hooks.ts';
import { Field } from '#renderer/shared/controls/field.tsx';
import { TextInput } from '#renderer/shared/controls/input.tsx';
import styles from './authoring.module.css';

export function useWorkflowSlugs(): Set<string> {
  const { data = [] } = useQuery('workflows.list', {}, { topics: ['files'] });
  return new Set(data.map(({ slug }) => slug));
}

interface Naming {
  title: string;
  slug: string;
  /** Whether both will do. From then on, the fields say what is wrong. */
  check: () => boolean;
  fields: ReactNode;
}

/** A new workflow's name, and a slug that follows it until the user writes their own. */
export function useNaming(initialTitle: string): Naming {
  const taken = useWorkflowSlugs();
  const [title, setTitle] = useState(initialTitle);
  const [written, setWritten] = useState<string>();
  const [checked, setChecked] = useState(false);
  const slug = written ?? (title.trim() && uniqueSlug(slugOf(title) || 'workflow', taken));
  const titleProblem = title.trim() ? undefined : 'Give the workflow a name.';
  const problem = slugProblem(slug, taken);
  return {
    title: title.trim(),
    slug,
    check() {
      setChecked(true);
      if (!titleProblem) setWritten(slug);
      return !titleProblem && !problem;
    },
    fields: (
      <div className={styles.columns}>
        <Field label="Name" error={checked && titleProblem}>
          <TextInput value={title} onChange={setTitle} maxLength={200} placeholder="Expense approval" />
        </Field>
        <Field
          label="Slug"
          hint="Its folder, and its name on the command line."
          error={checked && !titleProblem && problem}
        >
          <TextInput mono value={slug} onChange={setWritten} placeholder="expense-approval" />
        </Field>
      </div>
    ),
  };
}
