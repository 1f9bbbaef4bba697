import { once } from 'node:events';
import { runOverview, showRequest, showRun, waitForRun } from '#core/verify/run/views.ts';
import type { RequestRecord, RunRecord } from '#core/verify/store/records.ts';
import { storeOf } from '#core/verify/store/verification-store.ts';
import type { CommandLine } from '../command-line.ts';
import { printable, printableResult } from '../printable.ts';
import { duration, EXIT_CODES, requestLine, runReport } from './report.ts';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const REFRESH_MS = 200;
const MAX_EXPLAINED = 10;

/** Follows a Run for a person or a script. Being interrupted stops the watching, never the Run. */
export class Watcher implements Disposable {
  readonly #line: CommandLine;
  /** Whether to print each change as it happens. */
  readonly #stream: boolean;
  readonly #interruption = new AbortController();
  readonly #interrupt = (): void => this.#interruption.abort();
  readonly #seen = new Map<string, string>();
  #timer?: NodeJS.Timeout;
  #progressShown = false;

  constructor(line: CommandLine, stream: boolean) {
    this.#line = line;
    this.#stream = stream;
    for (const signal of SIGNALS) process.on(signal, this.#interrupt);
    // A closed terminal or pipe must not end the process before it has handed its Run over.
    for (const output of [process.stdout, process.stderr]) output.on('error', this.#interrupt);
  }

  get interrupted(): AbortSignal {
    return this.#interruption.signal;
  }

  /** Starts to show progress. */
  follow(runId: string): void {
    this.#timer ??= setInterval(() => this.#refresh(runId), REFRESH_MS);
  }

  /** Waits for the end, reports it, and sets the exit code. The end is not looked for until `after` has resolved. */
  async conclude(runId: string, { timeoutMs, after }: { timeoutMs?: number; after?: Promise<unknown> }): Promise<void> {
    const line = this.#line;
    this.follow(runId);
    const until = AbortSignal.any([
      this.interrupted,
      ...(timeoutMs === undefined ? [] : [AbortSignal.timeout(timeoutMs)]),
    ]);
    if (!until.aborted) await Promise.race([after, once(until, 'abort')]);
    const run = await waitForRun(line.workspace, runId, until);
    clearInterval(this.#timer);
    if (this.#stream) this.#refresh(runId);
    this.#showProgress('');
    if (this.interrupted.aborted) {
      process.exitCode = 130;
      if (run.status === 'RUNNING')
        console.error(
          `The Run goes on. Follow it with "signalbox runs watch ${runId}", or stop it with "signalbox runs cancel ${runId}".`,
        );
      return;
    }
    process.exitCode = EXIT_CODES[run.status];
    if (line.json) {
      const data = showRun(line.workspace, runId);
      return this.#stream ? this.#emit('outcome', data) : line.print(data, String);
    }
    const overview = runOverview(line.workspace, runId);
    if (overview.error === null) await this.#explainFailures(overview.requests);
    console.log(printableResult(runReport(overview)));
  }

  #refresh(runId: string): void {
    const { workspace, json } = this.#line;
    const quiet = !this.#stream && !process.stderr.isTTY;
    if (quiet && !storeOf(workspace.core).readRun(runId).summary.counts.WAITING_HUMAN) return;
    const latest = runOverview(workspace, runId);
    this.#showProgress('');
    for (const request of latest.requests) {
      const { id, status, evalId, blockedReason } = request;
      // A running eval has a reason only while it waits for its model.
      const waiting = status === 'RUNNING' ? blockedReason : null;
      if (this.#seen.get(id) === (waiting ?? status)) continue;
      this.#seen.set(id, waiting ?? status);
      if (this.#stream && json) {
        if (request.completedAt === null) this.#emit('update', { runId, id, evalId, status, blockedReason });
        else this.#emit('eval_result', showRequest(workspace, id));
      } else if (this.#stream || waiting) {
        console.error(printableResult(requestLine(request)));
      }
      if (status === 'WAITING_HUMAN' && !json) {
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
      const { whyItFailed } = await import('#core/verify/run/logs.ts');
      console.error(
        printable(`${evalId}: ${title}\n${whyItFailed(this.#line.workspace, id).replace(/^/gm, '    ')}\n`),
      );
    }
  }

  [Symbol.dispose](): void {
    clearInterval(this.#timer);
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
