import { type CaseResult, countOf, nameOf, type SuiteResult } from '#core/domain/experiments/case-results.ts';

/** A JUnit report, with one `testsuite` for each workflow. */
export function junitReport(suites: readonly SuiteResult[]): string {
  const cases = suites.map(casesOf);
  const lines = suites.flatMap(({ workflow }, index) => {
    const results = cases[index] ?? [];
    const hasModels = new Set(results.flatMap(({ experiment }) => experiment ?? [])).size > 1;
    return [
      `  <testsuite${attributes({ name: workflow, ...totals(results) })}>`,
      ...results.map((result) => `    ${testcase(workflow, result, nameOf(result, hasModels))}`),
      '  </testsuite>',
    ];
  });
  const root = `<testsuites${attributes({ name: 'signalbox', ...totals(cases.flat()) })}>`;
  return ['<?xml version="1.0" encoding="UTF-8"?>', root, ...lines, '</testsuites>', ''].join('\n');
}

/** A suite that could not run must not read as an empty one that passed. */
function casesOf({ workflow, results, error }: SuiteResult): CaseResult[] {
  if (error === undefined) return results;
  const file = `workflows/${workflow}/workflow.yaml`;
  return [{ id: workflow, file, verdict: { status: 'failed', failures: [error] }, records: [], error, durationMs: 0 }];
}

function totals(results: readonly CaseResult[]): Record<string, number> {
  const errors = results.filter(({ error }) => error !== undefined).length;
  return {
    tests: results.length,
    failures: countOf(results, 'failed') - errors,
    errors,
    skipped: countOf(results, 'skipped'),
    time: results.reduce((sum, { durationMs }) => sum + durationMs, 0) / 1000,
  };
}

function testcase(workflow: string, result: CaseResult, name: string): string {
  const { file, verdict, error, skipReason = '', durationMs } = result;
  const head = `<testcase${attributes({ classname: workflow, name, file, time: durationMs / 1000 })}`;
  if (verdict.status === 'passed') return `${head}/>`;
  if (verdict.status === 'skipped') return `${head}><skipped${attributes({ message: skipReason })}/></testcase>`;
  const tag = error === undefined ? 'failure' : 'error';
  const { failures } = verdict;
  return `${head}><${tag}${attributes({ message: failures[0] ?? '' })}>${escaped(failures.join('\n'))}</${tag}></testcase>`;
}

function attributes(values: Record<string, string | number>): string {
  return Object.entries(values)
    .map(([name, value]) => ` ${name}="${escaped(String(value))}"`)
    .join('');
}

/** XML cannot hold most control characters, even as references. */
function escaped(text: string): string {
  return text
    .replaceAll(/[^\P{Cc}\n\t]|[\p{Cs}\uFFFE\uFFFF]/gu, '')
    .replaceAll(/[<>&"\n\t]/g, (character) => `&#${character.charCodeAt(0)};`);
}
