import { type ReactNode, useState } from 'react';
import type { EvalKind } from '#core/verify/declarations/model.ts';
import { call } from '#renderer/shared/api/call.ts';
import { Dialog } from '#renderer/shared/controls/dialog.tsx';
import { Muted, Row } from '#renderer/shared/controls/layout.tsx';
import { toast } from '#renderer/shared/controls/toast.tsx';
import { SegmentedControl } from '#renderer/shared/controls/toggle.tsx';
import { useStores } from '#renderer/shared/documents/current.ts';
import { EvalFields, faultsIn, KIND_OPTIONS, NO_ANSWERS } from './eval-fields.tsx';
import { appended, evalTemplate, toolsTemplate, withoutBasis } from './templates.ts';

/** Appends an eval to an open declaration, as one edit that can be undone and is not yet saved. */
export function AddEval({ file, onClose }: { file: string; onClose: () => void }): ReactNode {
  const { documents } = useStores();
  const [kind, setKind] = useState<EvalKind>('runtime');
  const [answers, setAnswers] = useState(NO_ANSWERS);
  const [tried, setTried] = useState(false);

  const text = documents.get(file)?.text ?? '';

  async function add(): Promise<void> {
    setTried(true);
    if (Object.keys(faultsIn(kind, answers)).length > 0) return;
    const place = file === '.artf' ? 'graph' : /(^|\/)index\.artf$/.test(file) ? 'folder' : 'file';
    const texts = new Map([[file, appended(withoutBasis(text), evalTemplate(kind, place, answers, text))]]);
    const edited = documents.edited((path) => path.endsWith('.artf')).map((each) => [each.path, each.text]);
    const { unreadable } = await call('artifacts.check', { drafts: Object.fromEntries([...edited, ...texts]) });
    for (const input of kind === 'agent' ? unreadable.filter((each) => each.in === file) : []) {
      const own = (await documents.open(input.declaration)).text;
      texts.set(input.declaration, appended(own, toolsTemplate(input.kind)));
    }
    documents.change(texts);
    onClose();
  }

  return (
    <Dialog
      title="Add an eval"
      onClose={onClose}
      onSubmit={() => void add().catch(toast.error)}
      action={{ label: 'Add' }}
    >
      <Row>
        <SegmentedControl label="Kind of check" options={KIND_OPTIONS} value={kind} onChange={setKind} />
      </Row>
      <EvalFields kind={kind} answers={answers} onChange={setAnswers} tried={tried} />
      {withoutBasis(text) !== text && <Muted>It will no longer be a basis: it has to pass this eval.</Muted>}
    </Dialog>
  );
}
