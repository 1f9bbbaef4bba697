import { type ReactNode, useState } from 'react';
import { nameFromHeading } from '#core/domain/workflow/cells.ts';
import { useMutation } from '#renderer/shared/api/hooks.ts';
import { Disclosure, Muted, Table } from '#renderer/shared/controls/layout.tsx';
import { Select } from '#renderer/shared/controls/select.tsx';
import { Banner } from '#renderer/shared/controls/states.tsx';
import { cellText, type ShownBatch } from './words.ts';
import styles from './batches.module.css';

export function missingInputs({ requires, columns }: ShownBatch): string[] {
  return requires.flatMap(({ name }) =>
    name === 'trigger' || columns.some(({ input }) => input === name) ? [] : name,
  );
}

/** Which input each column gives. It folds away once rows have run. */
export function Columns({ batch, isLocked }: { batch: ShownBatch; isLocked: boolean }): ReactNode {
  const { id, columns, requires, sample = {}, run } = batch;
  const [isOpen, setIsOpen] = useState<boolean>();
  const match = useMutation('batches.match');
  const missing = missingInputs(batch);
  const optionsFor = (own: string[]): { value: string; label: string }[] => {
    const labels = new Map(requires.map(({ name, type }) => [name, `${name} (required${type ? `, ${type}` : ''})`]));
    if (!labels.has('message')) labels.set('message', 'The message');
    for (const name of own) if (name && !labels.has(name)) labels.set(name, `Variable ${name}`);
    labels.set('', 'Leave it out').delete('trigger');
    return [...labels].map(([value, label]) => ({ value, label }));
  };
  return (
    <>
      <Disclosure
        title="Columns"
        detail={`${columns.filter(({ input }) => input).length} of ${columns.length} used`}
        open={isOpen ?? (!run || missing.length > 0)}
        onOpenChange={setIsOpen}
      >
        <Table className={styles.cells}>
          <thead>
            <tr>
              <th>Column</th>
              <th>In the first row</th>
              <th>Gives</th>
            </tr>
          </thead>
          <tbody>
            {columns.map(({ name, input }) => (
              <tr key={name}>
                <th scope="row">{name}</th>
                <td>
                  <Muted>{cellText(sample[name])}</Muted>
                </td>
                <td>
                  <Select
                    aria-label={`What ${name} gives`}
                    disabled={isLocked}
                    value={input}
                    onChange={(chosen) => match.mutate({ batch: id, inputs: { [name]: chosen } })}
                    options={optionsFor([input, nameFromHeading(name)])}
                  />
                </td>
              </tr>
            ))}
          </tbody>
        </Table>
      </Disclosure>
      {missing.length > 0 && (
        <Banner tone="warning">
          The workflow requires {missing.join(', ')}. Choose the column that gives {missing.length > 1 ? 'each' : 'it'}.
        </Banner>
      )}
    </>
  );
}
