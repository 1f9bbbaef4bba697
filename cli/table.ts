import { printable } from './printable.ts';

/** Columns that line up: the first `words` of them to the left, and the figures to the right. */
export function table(rows: readonly (readonly (string | number)[])[], words = 1): string {
  const cells = rows.map((row) => row.map((cell) => printable(String(cell))));
  const widths = cells[0]!.map((_, column) => Math.max(...cells.map((row) => row[column]?.length ?? 0)));
  const padded = (cell: string, column: number): string =>
    column < words ? cell.padEnd(widths[column]!) : cell.padStart(widths[column]!);
  return cells.map((row) => row.map(padded).join('  ').trimEnd()).join('\n');
}
