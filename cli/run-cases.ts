import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { boardOf } from '#core/features/cases/board.ts';
import { junitReport } from '#core/features/cases/junit.ts';
import { type CaseResult, countOf, type Mode, type SuiteResult } from '#core/features/cases/results.ts';
import { chooseWorkflow, splitWorkflowArgument, workflowSlugs } from '#core/workspace/catalog/workflows.ts';
import type { CommandLine } from './command-line.ts';
import { printable } from './printable.ts';
import { SessionFeed, type SessionListener } from './session-feed.ts';
import { flowLines, paint } from './session-text.ts';

export interface TestOptions {
  all?: boolean;
  replay?: boolean;
  record?: boolean;
  junit?: string;
  verbose?: boolean;
}

const MARKS = { passed: ['green', '✔'], failed: ['red', '✖'], skipped: ['yellow', '○'] } as const;

export async function runCases(line: CommandLine, words: string[], options: TestOptions): Promise<void> {
  const { workspace } = line;
  const { all, junit } = options;
  const mode: Mode = options.replay ? 'replay' : options.record ? 'record' : 'live';
  const { workflows, filter } = targetsOf(line, words, all);
  // A replay is over in a moment, and its flow would bury the verdicts.
  const feed = mode !== 'replay' || options.verbose ? await showFlow(line, options) : undefined;

  const board = boardOf(workspace);
  let interrupted = false;
  const interrupt = (): void => {
    interrupted = true;
    for (const workflow of workflows) board.cancel(workflow);
  };
  process.once('SIGINT', interrupt).once('SIGTERM', interrupt);

  const suites: SuiteResult[] = [];
  console.error(paint('dim', `directory  ${workspace.root}\nmode       ${mode}`));
  for (const workflow of workflows) {
    if (interrupted) break;
    console.error(paint('dim', `workflow   ${workflow}`));
    const suite = board.run(
      { workflow, mode, filter },
      (result) => void Promise.resolve(feed?.heard).then(() => console.error(verdictLines(result))),
    );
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
  line.print(all ? suites : suites[0], () => summaryLine(suites, filter));
  if (interrupted) process.exitCode = 130;
  else if (suites.some(({ exitCode }) => exitCode !== 0)) process.exitCode = 1;
}

function targetsOf({ workspace }: CommandLine, words: string[], all = false): { workflows: string[]; filter?: string } {
  const [first, second] = words;
  const every = workflowSlugs(workspace);
  if (all && second !== undefined) throw new SignalboxError('usage', 'Name a workflow or pass --all, not both.');
  if (all && every.length > 0) return { workflows: every, filter: first };
  // With several workflows, a first word that names none is a slip, and no filter.
  if (second !== undefined || every.length !== 1)
    return { workflows: [chooseWorkflow(workspace, first)], filter: second };
  const { workflow, rest } = splitWorkflowArgument(workspace, words);
  return { workflows: [workflow], filter: rest[0] };
}

async function showFlow(line: CommandLine, { verbose }: TestOptions): Promise<SessionFeed> {
  const flow: SessionListener = {
    onEntry: (session, entry) =>
      flowLines(session, entry).forEach((text) => console.error(text.replaceAll(/^/gm, '  '))),
  };
  return new SessionFeed(line, verbose ? [flow, (await import('./session-events.ts')).eventPrinter(line)] : [flow]);
}

function verdictLines({ id, title, verdict, skipReason, sessionId, recorded }: CaseResult): string {
  const [colour, mark] = MARKS[verdict.status];
  const notes = [
    ...verdict.failures,
    skipReason && `skipped: ${skipReason}`,
    verdict.status === 'failed' && sessionId && `session ${sessionId}`,
    recorded && `recorded ${recorded}`,
  ];
  return [
    `${paint(colour, mark)} ${printable(id)}${title ? paint('dim', ` — ${title}`) : ''}`,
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
