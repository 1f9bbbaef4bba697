import { type ReactNode, useState } from 'react';
import type { EvalKind } from '#core/verify/declarations/model.ts';
import { Button } from '#renderer/shared/controls/button.tsx';
import { Dialog } from '#renderer/shared/controls/dialog.tsx';
import { Row } from '#renderer/shared/controls/layout.tsx';
import { SegmentedControl } from '#renderer/shared/controls/toggle.tsx';
import { useStores } from '#renderer/shared/documents/current.ts';
import { EvalFields, faultsIn, KIND_OPTIONS, NO_ANSWERS } from './eval-fields.tsx';
import { evalTemplate } from './templates.ts';

/** Appends an eval to an open declaration, as one edit that can be undone and is not yet saved. */
export function AddEval({ file, onClose }: { file: string; onClose: () => void }): ReactNode {
  const { documents } = useStores();
  const [kind, setKind] = useState<EvalKind>('runtime');
  const [answers, setAnswers] = useState(NO_ANSWERS);
  const [tried, setTried] = useState(false);

  function add(): void {
    setTried(true);
    if (Object.keys(faultsIn(kind, answers)).length > 0) return;
    const text = documents.get(file)?.text ?? '';
    const place = file === '.artf' ? 'graph' : /(^|\/)index\.artf$/.test(file) ? 'folder' : 'file';
    const added = (text.endsWith('\n') ? '' : '\n') + evalTemplate(kind, place, answers, text);
    documents.change(new Map([[file, text + (text.includes('\r\n') ? added.replaceAll('\n', '\r\n') : added)]]));
    onClose();
  }

  return (
    <Dialog
      title="Add an eval"
      onClose={onClose}
      onSubmit={add}
      footer={
        <>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="primary">
            Add
          </Button>
        </>
      }
    >
      <Row>
        <SegmentedControl label="Kind of check" options={KIND_OPTIONS} value={kind} onChange={setKind} />
      </Row>
      <EvalFields kind={kind} answers={answers} onChange={setAnswers} tried={tried} />
    </Dialog>
  );
}
