import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { InputOf } from '#core/api/contract.ts';
import { messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { type CaseResult, countOf, nameOf, type SuiteResult } from '#core/domain/experiments/case-results.ts';
import type { Mode } from '#core/domain/experiments/experiments.ts';
import type { CommandLine } from './command-line.ts';
import { judgeExperiments, readBaselines } from './experiments.ts';
import { junitReport } from './junit.ts';
import { printable } from './printable.ts';
import { SessionFeed, type SessionListener } from './session-feed.ts';
import { flowLines, paint } from './session-text.ts';

export interface TestOptions {
  all?: boolean;
  replay?: boolean;
  record?: boolean;
  model?: string[];
  repeat?: number;
  parallel?: number;
  baseline?: string;
  junit?: string;
  verbose?: boolean;
}

const MARKS = { passed: ['green', '✔'], failed: ['red', '✖'], skipped: ['yellow', '○'] } as const;

export async function runCases(line: CommandLine, words: string[], options: TestOptions): Promise<void> {
  const { workspace } = line;
  const { all, junit, model: models = [], repeat, parallel = 1, baseline } = options;
  const mode: Mode = options.replay ? 'replay' : options.record ? 'record' : 'live';
  const { workflows, filter } = await targetsOf(line, words, all);
  // Before any model is paid.
  const baselines = baseline === undefined ? undefined : await readBaselines(line, baseline, workflows);
  // A replay is over in a moment, and its flow would bury the verdicts. So would the flows of several cases at once.
  const feed = (mode !== 'replay' && parallel === 1) || options.verbose ? await showFlow(line, options) : undefined;

  let interrupted = false;
  const interrupt = (): void => {
    interrupted = true;
    for (const workflow of workflows) void line.call('cases.cancel', { workflow });
  };
  process.once('SIGINT', interrupt).once('SIGTERM', interrupt);

  const suites: SuiteResult[] = [];
  console.error(paint('dim', `directory  ${workspace.root}\nmode       ${mode}`));
  for (const workflow of workflows) {
    if (interrupted) break;
    console.error(paint('dim', `workflow   ${workflow}`));
    const suite = runAndShow(line, { workflow, mode, filter, models, repeat, parallel }, feed);
    suites.push(
      await suite.catch((error: unknown): SuiteResult => {
        const broken: SuiteResult = { workflow, results: [], exitCode: 1, discovered: 0, error: messageOf(error) };
        if (all) console.error(`${paint('red', '✖')} ${printable(messageOf(error))}`);
        else if (junit) writeReport(junit, [broken]);
        if (!all) throw error;
        return broken;
      }),
    );
  }

  await feed?.heard;
  // Across workflows, a filter need match in only one.
  const hasMatched = suites.some(({ results }) => results.length > 0);
  for (const suite of suites) if (hasMatched && suite.results.length === 0 && !suite.error) suite.exitCode = 0;
  if (junit) writeReport(junit, suites);
  const judged = suites.map((suite) => judgeExperiments(suite, interrupted ? undefined : baselines));
  line.print(all ? judged : judged[0], () => summaryLine(suites, filter));
  if (interrupted) process.exitCode = 130;
  else if (judged.some(({ exitCode }) => exitCode !== 0)) process.exitCode = 1;
}

/** Runs one workflow's cases, and prints each verdict as it comes. */
async function runAndShow(line: CommandLine, request: InputOf<'cases.run'>, feed?: SessionFeed): Promise<SuiteResult> {
  const { workflow, models = [] } = request;
  const shown = new Set<string>();
  const show = async (results: CaseResult[]): Promise<void> => {
    await feed?.heard;
    for (const result of results) {
      const name = nameOf(result, models.length > 1);
      if (!shown.has(result.file + name)) console.error(verdictLines(name, result));
      shown.add(result.file + name);
    }
  };
  let showing = Promise.resolve();
  const unsubscribe = line.core.events.subscribe((event) => {
    if (event.type === 'changed' && event.topic === 'cases')
      showing = showing.then(async () => show(await line.call('cases.finished', { workflow, after: shown.size })));
  });
  const suite = await line.call('cases.run', request).finally(unsubscribe);
  await showing;
  await show(suite.results);
  return suite;
}

async function targetsOf(
  line: CommandLine,
  words: string[],
  all = false,
): Promise<{ workflows: string[]; filter?: string }> {
  const [first, second] = words;
  const every = await line.call('workflows.slugs', {});
  if (all && second !== undefined) throw new SignalboxError('usage', 'Name a workflow or pass --all, not both.');
  if (all && every.length > 0) return { workflows: every, filter: first };
  // With several workflows, a first word that names none is a slip, and no filter.
  if (second === undefined && every.length === 1 && first !== every[0]) return { workflows: every, filter: first };
  return { workflows: [await line.call('workflows.choose', { named: first })], filter: second };
}

async function showFlow(line: CommandLine, { verbose }: TestOptions): Promise<SessionFeed> {
  const flow: SessionListener = {
    onEntry: (session, entry) =>
      flowLines(session, entry).forEach((text) => console.error(text.replaceAll(/^/gm, '  '))),
  };
  return new SessionFeed(line, verbose ? [flow, (await import('./session-events.ts')).eventPrinter(line)] : [flow]);
}

function verdictLines(name: string, { title, verdict, skipReason, sessionId, recorded }: CaseResult): string {
  const [colour, mark] = MARKS[verdict.status];
  const notes = [
    ...verdict.failures,
    skipReason && `skipped: ${skipReason}`,
    verdict.status === 'failed' && sessionId && `session ${sessionId}`,
    recorded && `recorded ${recorded}`,
  ];
  return [
    `${paint(colour, mark)} ${printable(name)}${title ? paint('dim', ` — ${title}`) : ''}`,
    ...notes.flatMap((note) => (note ? printable(note).replaceAll(/^/gm, '    ') : [])),
  ].join('\n');
}

function summaryLine(suites: readonly SuiteResult[], filter?: string): string {
  if (suites.every(({ skipped }) => skipped)) return 'suite skipped — disabled';
  const results = suites.flatMap((suite) => suite.results);
  const broken = suites.filter(({ error }) => error !== undefined).length;
  if (results.length === 0 && broken === 0 && filter !== undefined)
    return `no cases matched '${filter}' (${suites.reduce((sum, { discovered }) => sum + discovered, 0)} discovered)`;
  return `${countOf(results, 'passed')} passed, ${countOf(results, 'failed') + broken} failed, ${countOf(results, 'skipped')} skipped`;
}

function writeReport(file: string, suites: readonly SuiteResult[]): void {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, junitReport(suites));
}
