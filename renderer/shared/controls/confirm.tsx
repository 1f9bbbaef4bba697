import type { ReactNode } from 'react';
import { create } from 'zustand';
import { Button } from './button.tsx';
import { Dialog } from './dialog.tsx';

interface Question {
  title: string;
  description?: ReactNode;
  /** Shown under the description: a list, a diff. */
  details?: ReactNode;
  /** A verb, such as "Delete workflow". */
  confirmLabel: string;
  cancelLabel?: string;
  danger?: boolean;
}

const useQuestions = create<{ question: Question; resolve: (confirmed: boolean) => void }[]>(() => []);

/** Asks before something that cannot be undone. */
export function confirm(question: Question): Promise<boolean> {
  return new Promise((resolve) => useQuestions.setState((waiting) => [...waiting, { question, resolve }], true));
}

export function Confirmations(): ReactNode {
  const first = useQuestions((waiting) => waiting[0]);
  if (!first) return null;
  const { title, description, details, confirmLabel, cancelLabel = 'Cancel', danger } = first.question;
  const answer = (confirmed: boolean): void => {
    useQuestions.setState((waiting) => waiting.filter((other) => other !== first), true);
    first.resolve(confirmed);
  };
  return (
    <Dialog
      role="alertdialog"
      size={details ? 'md' : 'sm'}
      title={title}
      description={description}
      onClose={() => answer(false)}
      footer={
        <>
          <Button onClick={() => answer(false)}>{cancelLabel}</Button>
          <Button variant={danger ? 'danger' : 'primary'} onClick={() => answer(true)}>
            {confirmLabel}
          </Button>
        </>
      }
    >
      {details}
    </Dialog>
  );
}
