import type { RequestRecord, RunRecord } from '#core/verify/store/records.ts';
import type { CommandLine } from '../command-line.ts';
import { printable, printableResult } from '../printable.ts';
import { duration, EXIT_CODES, requestLine, runReport } from './report.ts';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const REFRESH_MS = 200;
const MAX_EXPLAINED = 10;

/** Follows a Run for a person or a script. Ctrl-C or a closed terminal stops the watching, never the Run. */
export class Watcher implements Disposable {
  readonly #line: CommandLine;
  /** Whether to print each change as it happens. */
  readonly #stream: boolean;
  readonly #interruption = new AbortController();
  readonly #interrupt = (cause: unknown): void => this.#interruption.abort(cause);
  readonly #seen = new Map<string, string>();
  #progressShown = false;

  constructor(line: CommandLine, stream: boolean) {
    this.#line = line;
    this.#stream = stream;
    for (const signal of SIGNALS) process.on(signal, this.#interrupt);
    // A closed terminal or pipe must not end the process before it has handed its Run over.
    for (const output of [process.stdout, process.stderr]) output.on('error', this.#interrupt);
  }

  /**
   * Waits for the end, reports it, and sets the exit code. A command that `owns` the Run cancels it at the timeout, or on
   * SIGTERM: whoever sends that means to be left with no process.
   */
  async conclude(id: string, { timeoutMs, owns = false }: { timeoutMs?: number; owns?: boolean }): Promise<void> {
    const line = this.#line;
    const interruption = this.#interruption.signal;
    const run = await this.#follow(id, timeoutMs);
    const isTerminated = interruption.reason === 'SIGTERM';
    const isCut = run.status === 'RUNNING' && owns && (isTerminated || !interruption.aborted);
    if (isCut) {
      const { requests } = await line.call('runs.overview', { id });
      await line.call('runs.cancel', { id });
      const open = requests.filter(({ status }) => status === 'RUNNING' || status === 'WAITING_HUMAN');
      const cause = isTerminated ? 'on SIGTERM' : `after ${timeoutMs} ms`;
      const waits = open.length > 0 ? `, waiting for ${open.map(({ evalId }) => evalId).join(', ')}` : '';
      console.error(`The Run was cancelled ${cause}${waits}.`);
    }
    if (interruption.aborted) {
      process.exitCode = isTerminated ? 143 : 130;
      if (run.status === 'RUNNING' && !isCut)
        console.error(
          `The Run goes on. Follow it with "signalbox runs watch ${id}", or stop it with "signalbox runs cancel ${id}".`,
        );
      return;
    }
    process.exitCode = EXIT_CODES[run.status];
    if (line.json) {
      const data = await line.call('runs.show', { id });
      return this.#stream ? this.#emit('outcome', data) : line.print(data, String);
    }
    const overview = await line.call('runs.overview', { id });
    if (overview.error === null) await this.#explainFailures(overview.requests);
    console.log(printableResult(runReport(overview)));
  }

  /** Shows progress until the Run ends, the time is up or the command is interrupted. Gives the Run as it then stands. */
  async #follow(id: string, timeoutMs = Infinity): Promise<RunRecord> {
    const deadline = performance.now() + timeoutMs;
    for (;;) {
      const leftMs = Math.max(0, Math.ceil(deadline - performance.now()));
      const run = await this.#line.call('runs.wait', { id, timeoutMs: Math.min(REFRESH_MS, leftMs) });
      const isOver = run.status !== 'RUNNING' || leftMs === 0 || this.#interruption.signal.aborted;
      if (this.#stream || (!isOver && (process.stderr.isTTY || run.summary.counts.WAITING_HUMAN)))
        await this.#refresh(id);
      if (!isOver) continue;
      this.#showProgress('');
      return run;
    }
  }

  async #refresh(runId: string): Promise<void> {
    const { call, json } = this.#line;
    const latest = await call('runs.overview', { id: runId });
    this.#showProgress('');
    for (const request of latest.requests) {
      const { id, status, evalId, blockedReason } = request;
      // A running eval has a reason only while it waits for its model.
      const waiting = status === 'RUNNING' ? blockedReason : null;
      if (this.#seen.get(id) === (waiting ?? status)) continue;
      this.#seen.set(id, waiting ?? status);
      if (this.#stream && json) {
        if (request.completedAt === null) this.#emit('update', { runId, id, evalId, status, blockedReason });
        else this.#emit('eval_result', await call('runs.request', { id }));
      } else if (this.#stream || waiting) {
        console.error(printableResult(requestLine(request)));
      }
      if (status === 'WAITING_HUMAN' && !json && !latest.unattended) {
        console.error(
          `${evalId} is waiting for a person. Answer it in the inbox, or start with "signalbox request claim ${id}".`,
        );
      }
    }
    if (latest.status === 'RUNNING') this.#showProgress(progressOf(latest, latest.requests));
  }

  #emit(kind: 'update' | 'eval_result' | 'outcome', data: unknown): void {
    console.log(JSON.stringify({ kind, data }));
  }

  #showProgress(text: string): void {
    if (!process.stderr.isTTY || (text === '' && !this.#progressShown)) return;
    process.stderr.write(`\r\x1b[K${text.slice(0, (process.stderr.columns || 80) - 1)}`);
    this.#progressShown = text !== '';
  }

  async #explainFailures(requests: RequestRecord[]): Promise<void> {
    const failed = requests.filter(
      ({ status, errorCode }) => status === 'RED' || errorCode === 'TIMEOUT' || errorCode === 'ABNORMAL_EXIT',
    );
    for (const { id, evalId, title } of failed.slice(0, MAX_EXPLAINED)) {
      const reason = await this.#line.call('runs.whyFailed', { id });
      console.error(printable(`${evalId}: ${title}\n${reason.replace(/^/gm, '    ')}\n`));
    }
  }

  [Symbol.dispose](): void {
    this.#showProgress('');
    for (const signal of SIGNALS) process.off(signal, this.#interrupt);
  }
}

function progressOf({ createdAt }: RunRecord, requests: RequestRecord[]): string {
  const done = requests.filter(({ completedAt, status }) => completedAt !== null || status === 'BLOCKED').length;
  const running = requests.filter(({ status }) => status === 'RUNNING').map(({ evalId }) => evalId);
  const queued = requests.find(({ status }) => status === 'QUEUED')?.blockedReason;
  const doing = running.length > 0 ? `Running ${running.join(', ')}` : (queued ?? '');
  return `${done}/${requests.length} done, ${duration(Date.now() - Date.parse(createdAt))}  ${doing}`;
}
