import { accessSync, closeSync, constants, createWriteStream, existsSync, openSync } from 'node:fs';
import { dirname, extname, resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { type Command, InvalidArgumentError } from 'commander';
import { codeOf, messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { parseJson } from '#core/domain/basics/json.ts';
import type { Progress } from '#core/features/batches/results.ts';
import { identityOf } from '#core/platform/storage/files.ts';
import { redactorOf } from '#core/workspace/config/secrets.ts';
import type { CommandLine } from '../command-line.ts';
import { printable, printableResult } from '../printable.ts';
import { paint } from '../session-text.ts';

const SHOWN_FAILURES = 10;

interface Options {
  parallel?: number;
  maxUsd?: number;
  out?: string;
  retryFailed?: boolean;
  again?: boolean;
  match?: Record<string, string>;
  trigger?: string;
  model?: string;
  sheet?: string;
  encoding?: string;
}

export function define(command: Command, line: CommandLine): void {
  command
    .description('run a workflow once for each row of a file, or each file of a folder')
    .argument('<workflow>')
    .argument('<rows>', 'a .csv, .xlsx or .jsonl file, or a folder')
    .option(
      '--parallel <n>',
      'rows at once (default, and at most: parallel_sessions in signalbox.toml)',
      positive(Number.isInteger, 'a whole number'),
    )
    .option(
      '--max-usd <amount>',
      'start no row that could take the whole batch past this cost',
      positive(Number.isFinite, 'an amount'),
    )
    .option('--out <file>', 'write the results to this .csv or .jsonl file (default: CSV on stdout)')
    .option('--retry-failed', 'run only the rows that failed, or were corrected since')
    .option('--again', 'run every row, also those that have run')
    .option('--match <column=input>', 'take an input from a column of another name; repeatable', parseMatch)
    .option('--trigger <id>', 'the trigger to fire (default: manual)')
    .option('--model <id>', 'use this model in place of those that the workflow names')
    .option('--sheet <name>', 'the sheet of a workbook to read')
    .option('--encoding <name>', 'of a file that is not UTF-8, such as windows-1252')
    .addHelpText(
      'after',
      '\nColumns are variables, and a "message" column is the message. The same command goes on where it stopped.\nExits with 0 when every row has completed or waits, and 1 when one failed or was not run.',
    )
    .action(async (workflow: string, rows: string, options: Options) => {
      const { parallel, maxUsd, out, retryFailed, match, model, ...opening } = options;
      if (out !== undefined) checkOut(out, rows);
      const { id: batch, notes } = await line.call('batches.openPath', { ...opening, workflow, path: resolve(rows) });
      if (match) await line.call('batches.match', { batch, inputs: match });
      for (const note of notes) console.error(`note: ${printable(note)}`);
      const before = await line.call('batches.get', { batch });
      if (before.counts.pending < before.rows) console.error(`Going on from ${tally(before)}. --again starts anew.`);

      const wasStopped = await showing(
        line,
        batch,
        line.call('batches.run', { batch, parallel, maxUsd, retryFailed, model, wait: true }),
      );
      const progress = await line.call('batches.get', { batch });
      await writeResults(line, progress, out);
      await report(line, progress, retryFailed);
      const { completed, waiting, deleted } = progress.counts;
      if (completed + waiting + deleted < progress.rows) process.exitCode = wasStopped ? 130 : 1;
    });
}

function positive(fits: (value: number) => boolean, noun: string): (text: string) => number {
  return (text) => {
    if (Number(text) > 0 && fits(Number(text))) return Number(text);
    throw new InvalidArgumentError(`It must be ${noun} above zero.`);
  };
}

function parseMatch(text: string, earlier?: Record<string, string>): Record<string, string> {
  const [, column, input] = /^(.+)=(.*)$/s.exec(text) ?? [];
  if (!column || input === undefined) throw new InvalidArgumentError('Write it as "Order no.=order_id".');
  return { ...earlier, [column]: input };
}

/** Before anything is spent. */
function checkOut(out: string, rows: string): void {
  const refuse = (why: string): SignalboxError => new SignalboxError('usage', `--out ${out}: ${why}.`);
  if (!/^\.(csv|jsonl)$/i.test(extname(out))) throw refuse('name a .csv or .jsonl file');
  const source = identityOf(rows);
  if (source && source === identityOf(out)) throw refuse('that would overwrite the rows');
  if (source && source === identityOf(dirname(out))) throw refuse('in that folder, it would become a row itself');
  try {
    if (existsSync(out)) closeSync(openSync(out, 'r+'));
    else accessSync(dirname(out), constants.W_OK);
  } catch (error) {
    throw refuse(`it cannot be written (${messageOf(error)})`);
  }
}

/** Shows the progress until `running` ends, and tells whether Ctrl-C stopped it. */
async function showing(line: CommandLine, batch: string, running: Promise<unknown>): Promise<boolean> {
  const erase = process.stderr.isTTY ? '\r\u001B[K' : '';
  const show = (progress: Progress): void => {
    if (!progress.isRunning) return;
    const left = progress.leftMs === undefined ? '' : `, about ${timeOf(progress.leftMs)} left`;
    const text = tally(progress) + left;
    process.stderr.write(erase ? erase + text.slice(0, (process.stderr.columns || 80) - 1) : `${text}\n`);
  };
  // The run meets the same fault, and reports it.
  const timer = setInterval(
    () => void line.call('batches.progress', { batch }).then(show, () => {}),
    erase ? 500 : 5000,
  );
  let wasStopped = false;
  const stop = (): void => {
    wasStopped = true;
    console.error(`${erase}Finishing the rows under way. Ctrl-C again leaves them for the next time.`);
    void line.call('batches.stop', { batch });
    process.once('SIGINT', () => void line.close());
  };
  process.once('SIGINT', stop).once('SIGTERM', () => void line.close());
  try {
    await running;
    return wasStopped;
  } catch (error) {
    if (codeOf(error) !== 'closed') throw error;
    throw new SignalboxError('interrupted', 'The batch was interrupted. The same command goes on with it.');
  } finally {
    clearInterval(timer);
    process.stderr.write(erase);
  }
}

function timeOf(ms: number): string {
  if (ms < 90_000) return `${Math.ceil(ms / 1000)} s`;
  return ms < 5_400_000 ? `${Math.round(ms / 60_000)} min` : `${(ms / 3_600_000).toFixed(1)} h`;
}

function tally({ rows, counts, costUsd, unpriced }: Progress): string {
  const others = (['waiting', 'failed', 'deleted'] as const).filter((status) => counts[status] > 0);
  const cost = unpriced === 0 ? `$${costUsd.toFixed(4)}` : costUsd ? `over $${costUsd.toFixed(4)}` : 'cost not known';
  return [
    `${counts.completed} of ${rows} rows completed`,
    ...others.map((status) => `${counts[status]} ${status}`),
    cost,
  ].join(', ');
}

async function writeResults(line: CommandLine, progress: Progress, out?: string): Promise<void> {
  const { id, rows, counts, costUsd, unpriced, stopped } = progress;
  const format = (out === undefined ? line.json : /\.jsonl$/i.test(out)) ? 'jsonl' : 'csv';
  const results = line.download(await line.call('batches.export', { batch: id, format }));
  if (out !== undefined) await pipeline(results, createWriteStream(out));
  const text = out === undefined ? (await buffer(results)).toString() : undefined;
  if (line.json) {
    const listed = text
      ?.split('\n')
      .filter(Boolean)
      .map((row) => parseJson(row));
    line.print({ batch: id, rows, counts, costUsd, unpriced, stopped, results: listed }, () => '');
  } else if (text !== undefined) process.stdout.write(printableResult(text));
}

async function report(line: CommandLine, progress: Progress, retried?: boolean): Promise<void> {
  const { id, counts, stopped } = progress;
  const redact = redactorOf(line.workspace);
  const { page: failures } = await line.call('batches.get', { batch: id, status: 'failed', limit: SHOWN_FAILURES });
  const left = counts.pending + counts.running;
  const lines = [
    ...failures.map(
      ({ number, result }) => `${paint('red', `✖ row ${number}`)} ${printable(redact(result.detail ?? ''))}`,
    ),
    tally(progress),
    counts.failed > 0 && '  Add --retry-failed to run the failed rows again.',
    counts.waiting > 0 &&
      '  "signalbox inbox" lists what waits. Afterwards, the same command brings the results up to date.',
    left > 0 &&
      `  ${left} not run. ${printable(stopped ?? '')} The same command${retried ? ' without --retry-failed' : ''} goes on with them.`,
  ];
  console.error(lines.filter(Boolean).join('\n'));
}
