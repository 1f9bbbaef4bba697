/**
 * Inspect the table
 *
 * Trims spaces, drops empty rows, and flags the rows that a person should look at. It writes a report and
 * two clean copies, one with the flagged rows and one without.
 */
export default async function inspect({ variables, tools }) {
  const text = await tools.readFile({ file_path: variables.table }).catch((error) => `Error: ${error.message}`);
  const table = read(text);
  if (table.problem) return tools.archmax_raise({ code: 'unreadable', reason: table.problem });

  const { titles, header, rows, changes } = tidy(table.rows);
  flag(header, rows);
  const flagged = rows.filter((row) => row.flags.length > 0);
  const good = rows.filter((row) => row.flags.length === 0);

  const name = variables.table.split('/').at(-1);
  // Spreadsheets need the byte order mark to read UTF-8.
  const copyOf = (kept) => `\uFEFF${toCsv([...titles, header, ...kept.map((row) => row.cells)], table.separator)}`;
  const withFlags = ({ number, flags, cells }) => [String(number), flags.join('; '), ...cells];
  const files = {
    'report.md': report(name, rows, flagged, changes),
    'flagged.csv': toCsv([['Row', 'Flag', ...header], ...flagged.map(withFlags)], ','),
    'save-all.csv': copyOf(rows),
    'save-unflagged.csv': copyOf(good),
  };
  for (const [file, content] of Object.entries(files)) {
    const result = await tools.writeFile({ file_path: `scratchpad/${file}`, content });
    if (result.startsWith('Error')) throw new Error(result);
  }

  const summary = `${count(flagged.length, 'row')} of ${rows.length} flagged.`;
  const totals = { rows: rows.length, flagged: flagged.length, changes };
  await tools.archmax_set_variables({ variables: { title: name, ...totals } });
  await tools.archmax_advance({ to: flagged.length > 0 ? 'review' : 'save-all', reason: summary });
}

// Reading

/** The rows and their separator, or the problem that keeps the text from being read. */
function read(text) {
  if (/^Error: |^\[(Page|Sheet|Slide) /.test(text)) {
    return { problem: 'The file is not UTF-8 text. In your spreadsheet, save it as "CSV UTF-8".' };
  }
  // Excel may name the separator on a line of its own.
  const [declaration = '', declared] = /^\uFEFF?sep=(.)(?:\r\n?|\n)/i.exec(text) ?? [];
  const body = text.slice(declaration.length).replace(/^\uFEFF/, '');
  const separator = declared ?? separatorOf(body);

  const rows = [[]];
  const mark = `\\u${separator.charCodeAt(0).toString(16).padStart(4, '0')}`;
  // A quoted or a bare cell, and then what ends it.
  const cell = new RegExp(`(?: *"([^"]*(?:""[^"]*)*)" *|(?! *")([^${mark}\\r\\n]*))(${mark}|\\r\\n?|\\n|$)`, 'y');
  for (;;) {
    const match = cell.exec(body);
    if (!match) return { problem: `Row ${rows.length} has a quotation mark that is never closed, or text after one.` };
    const [, quoted, bare, end] = match;
    rows.at(-1).push(quoted?.replaceAll('""', '"') ?? bare);
    if (end === separator) continue;
    if (cell.lastIndex === body.length) break;
    rows.push([]);
  }
  return rows.some((cells) => cells.join('').trim() !== '') ? { rows, separator } : { problem: 'The file is empty.' };
}

/** The one that the most lines have equally often. A comma loses a tie, since it is also a decimal mark. */
function separatorOf(text) {
  const lines = text.slice(0, 20_000).replace(/"[^"]*"/g, '').split(/[\r\n]+/, 20);
  const agreement = (separator) => {
    const widths = lines.map((line) => line.split(separator).length).filter((width) => width > 1);
    return Math.max(0, ...widths.map((width) => widths.filter((other) => other === width).length));
  };
  const [best] = ['\t', ';', ','].sort((a, b) => agreement(b) - agreement(a));
  return agreement(best) > 0 ? best : ',';
}

// Tidying

/** Makes only the changes that lose nothing. A row keeps the number that a spreadsheet shows for it. */
function tidy(table) {
  const changes = { trimmed: 0, empty: 0, formulas: 0 };
  const rows = [];
  for (const [index, raw] of table.entries()) {
    const cells = raw.map((cell) => cell.trim());
    changes.trimmed += cells.filter((cell, column) => cell !== raw[column]).length;
    while (cells.at(-1) === '') cells.pop();
    changes.formulas += cells.filter(isFormula).length;
    if (cells.length === 0) changes.empty++;
    else rows.push({ number: index + 1, cells, flags: [] });
  }
  // Single cells above a wider table are its titles.
  const wide = rows.slice(0, 5).findIndex(({ cells }) => cells.length > 1);
  const titles = rows.splice(0, rows[wide + 1]?.cells.length > 1 ? wide : 0).map(({ cells }) => cells);
  const header = rows.shift().cells;
  for (const { cells } of rows) while (cells.length < header.length) cells.push('');
  return { titles, header, rows, changes };
}

const KINDS = {
  'an email address': /^[^\s@]+@[^\s@.]+(\.[^\s@.]+)+$/,
  'a date': /^\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}([ T]\d\d?:\d\d.*)?$/,
  'a number': /^[-+(]?[$€£]?\d[\d.,\s']*[%$€£)]?$/,
};

/** Flags repeats, rows wider than the header, and cells that are not of the kind that most of their column is. */
function flag(header, rows) {
  const firsts = new Map();
  for (const { number, cells, flags } of rows) {
    const key = JSON.stringify(cells);
    if (firsts.has(key)) flags.push(`Repeats row ${firsts.get(key)}`);
    else firsts.set(key, number);
    if (cells.length > header.length) flags.push(`Has ${cells.length} cells, and the header has ${header.length}`);
  }
  for (const [column, name] of header.entries()) {
    const filled = rows.filter((row) => row.cells[column] !== '');
    for (const [kind, shape] of Object.entries(KINDS)) {
      // A sample rules most kinds out, which keeps a long table quick.
      if (!filled.slice(0, 50).some((row) => shape.test(row.cells[column]))) continue;
      const odd = filled.filter((row) => !shape.test(row.cells[column]));
      if (odd.length > filled.length / 3) continue;
      for (const row of odd) row.flags.push(`${name || `column ${column + 1}`} is not ${kind}`);
      break;
    }
  }
}

// Writing

/** A spreadsheet would run these. Numbers and phone numbers with a sign are left alone. */
function isFormula(cell) {
  return /^[=@+-]./s.test(cell) && !/^[+-][\d\s.,()%$€£-]+$/.test(cell);
}

function toCsv(rows, separator) {
  const write = (cell) => {
    const text = isFormula(cell) ? `'${cell}` : cell;
    return text.includes(separator) || /["\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  return rows.map((cells) => `${cells.map(write).join(separator)}\r\n`).join('');
}

function report(name, rows, flagged, changes) {
  const plain = (text) => text.replace(/[\\`*_[\]<>|&~#]/g, '\\$&').replace(/\s+/g, ' ');
  const listed = flagged.slice(0, 20).map((row) => `| ${row.number} | ${plain(row.flags.join('; '))} |`);
  return [
    `# ${count(flagged.length, 'row')} of ${rows.length} flagged`,
    `These changes to ${plain(name)} are in the clean copy either way.`,
    [
      '| Change | Count |',
      '| --- | ---: |',
      `| Cells with spaces trimmed | ${changes.trimmed} |`,
      `| Empty rows dropped | ${changes.empty} |`,
      `| Formulas turned into text | ${changes.formulas} |`,
    ].join('\n'),
    ...(listed.length > 0 ? ['## Flagged', ['| Row | Why |', '| ---: | --- |', ...listed].join('\n')] : []),
    ...(flagged.length > listed.length ? [`flagged.csv has the other ${flagged.length - listed.length}.`] : []),
  ].join('\n\n');
}

function count(number, noun) {
  return `${number} ${noun}${number === 1 ? '' : 's'}`;
}
