import { type ReactNode, useMemo, useState } from 'react';
import type { DiskFile } from '#core/workspace/documents/files.ts';
import { Button } from '../controls/button.tsx';
import { Dialog } from '../controls/dialog.tsx';
import { Spacer } from '../controls/layout.tsx';
import { Banner } from '../controls/states.tsx';
import { toast } from '../controls/toast.tsx';
import { useStores } from './current.ts';
import { mergeOf, type OpenFile } from './documents.ts';
import { type Collision, type Merge, type Side } from './merge.ts';
import styles from './conflict.module.css';

const CONTEXT_LINES = 3;
const SIDES: Readonly<Record<Side, string>> = { mine: 'Yours', theirs: 'On disk' };

interface ConflictProps {
  file: OpenFile;
  disk: DiskFile;
}

/** Unsaved edits to lines that have also changed on disk. */
export function Conflict({ file, disk }: ConflictProps): ReactNode {
  const [choosing, setChoosing] = useState(false);
  const deleted = disk.version === null;
  return (
    <>
      <Banner
        flush
        tone="warning"
        title={`${file.path} ${deleted ? 'was deleted' : 'changed'} on disk.`}
        action={
          <Button size="sm" onClick={() => setChoosing(true)}>
            Compare…
          </Button>
        }
      >
        You have edited {deleted ? 'it' : 'the same lines'}. Nothing is overwritten until you choose.
      </Banner>
      {/* A choice is about the version that was seen, so a newer one starts afresh. */}
      {choosing && <Choices key={disk.version} file={file} disk={disk} onClose={() => setChoosing(false)} />}
    </>
  );
}

/** Each collision, with its line in the user's version and the lines above it. */
function placesOf(merge: Merge): { collision: Collision; line: number; above: string }[] {
  let [line, above] = [1, ''];
  return merge.flatMap((part) => {
    const text = typeof part === 'string' ? part : part.mine;
    const place = typeof part === 'string' ? [] : [{ collision: part, line, above }];
    line += text.split('\n').length - 1;
    above =
      typeof part === 'string'
        ? (above + text)
            .split('\n')
            .slice(-CONTEXT_LINES - 1)
            .join('\n')
        : '';
    return place;
  });
}

function Choices({ file, disk, onClose }: ConflictProps & { onClose: () => void }): ReactNode {
  const { documents } = useStores();
  const merge = useMemo(() => mergeOf(file, disk), [file, disk]);
  const places = placesOf(merge);
  const [chosen, setChosen] = useState<Readonly<Record<number, Side>>>({});
  const choose = (collision: number): Side => chosen[collision] ?? 'mine';

  async function save(): Promise<void> {
    const folder = await documents.call('authoring.trashVersions', {
      path: file.path,
      yours: file.text,
      onDisk: disk.text,
    });
    documents.resolve(file.path, disk, choose);
    await documents.save(file.path);
    toast.success(`Merged ${file.path}`, { description: `Both earlier versions are kept in ${folder}` });
  }
  const all = (side: Side): ReactNode =>
    places.length > 1 && (
      <Button variant="ghost" onClick={() => setChosen(places.map(() => side))}>
        All {SIDES[side].toLowerCase()}
      </Button>
    );
  return (
    <Dialog
      size="xl"
      title="Which lines should stay?"
      description={`All other changes to ${file.path}, yours and those on disk, are kept. Undo brings back what you leave out.`}
      onClose={onClose}
      footer={
        <>
          {all('mine')}
          {all('theirs')}
          <Spacer />
          <Button onClick={onClose}>Decide later</Button>
          <Button
            variant="primary"
            disabled={places.some((_, index) => !chosen[index])}
            onClick={() => void save().catch(toast.error)}
          >
            Merge and save
          </Button>
        </>
      }
    >
      {places.map(({ collision, line, above }, index) => (
        <fieldset key={index} className={styles.collision}>
          <legend>Line {line}</legend>
          {(['mine', 'theirs'] as const).map((side) => (
            <label key={side}>
              <span>
                <input
                  type="radio"
                  name={`collision-${index}`}
                  checked={chosen[index] === side}
                  onChange={() => setChosen({ ...chosen, [index]: side })}
                />
                {SIDES[side]}
              </span>
              <pre>
                {above}
                <mark>
                  {collision[side] || <i>{disk.version === null ? 'The file is deleted' : 'No lines here'}</i>}
                </mark>
              </pre>
            </label>
          ))}
        </fieldset>
      ))}
    </Dialog>
  );
}
