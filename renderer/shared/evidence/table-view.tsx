import { type ReactNode, useMemo, useState } from 'react';
import { Button } from '../controls/button.tsx';
import { formatCount } from '../controls/format.ts';
import { Muted, Row, Table } from '../controls/layout.tsx';
import { Banner } from '../controls/states.tsx';
import { type Sheet, sheetOf } from './table.ts';
import styles from './preview.module.css';

const ROWS_AT_FIRST = 100;
const MAX_COLUMNS = 100;

export function TableView({ text, isPartial, label }: { text: string; isPartial: boolean; label: string }): ReactNode {
  const sheet = useMemo(() => sheetOf(text, isPartial), [text, isPartial]);
  return <SheetTable {...sheet} isPartial={isPartial} label={label} />;
}

interface SheetTableProps extends Omit<Sheet, 'rows'> {
  rows: ReactNode[][];
  isPartial?: boolean;
  label: string;
}

export function SheetTable({ captions, header, rows, numeric, problem, isPartial, label }: SheetTableProps): ReactNode {
  const [limit, setLimit] = useState(ROWS_AT_FIRST);
  const columns = header.slice(0, MAX_COLUMNS);
  const shown = rows.slice(0, limit);
  return (
    <>
      {problem && <Banner tone="warning">{problem} The source shows the file as it is.</Banner>}
      {captions.map((caption, index) => (
        <p key={index}>{caption}</p>
      ))}
      <div className={styles.sheet} role="group" aria-label={label} tabIndex={0}>
        <Table>
          <thead>
            <tr>
              {columns.map((name, column) => (
                <th key={column} scope="col" data-numeric={numeric[column] || undefined}>
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {shown.map((cells, row) => (
              <tr key={row}>
                {columns.map((_, column) => (
                  <td key={column} data-numeric={numeric[column] || undefined}>
                    {cells[column]}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </Table>
      </div>
      {header.length > MAX_COLUMNS && (
        <Muted>
          The first {MAX_COLUMNS} of {formatCount(header.length, 'column')}. The source has them all.
        </Muted>
      )}
      {rows.length > limit && (
        <Row>
          <Muted>
            The first {formatCount(limit, 'row')}
            {!isPartial && ` of ${rows.length.toLocaleString('en')}`}.
          </Muted>
          <Button size="sm" onClick={() => setLimit(limit + 5 * ROWS_AT_FIRST)}>
            Show more rows
          </Button>
        </Row>
      )}
    </>
  );
}
