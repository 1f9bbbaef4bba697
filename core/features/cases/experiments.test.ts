import fc from 'fast-check';
import { describe, expect, it, vi } from 'vitest';
import { compare, isRegression } from '#core/domain/experiments/experiments.ts';
import { advance, edges, START } from '#core/engine/testing/scenario.ts';
import { openFolder } from '#core/testing/folders.ts';
import { caseText, ONE_STATE, suite, TESTS } from './testing/suites.ts';

const MAIN = { workflow: 'main' };
const PRICES = { ARCHMAX_PRICE_INPUT: '1', ARCHMAX_PRICE_OUTPUT: '2' };
const HELLO = [{ send: 'Go.' }, { reply: { includes: 'Hello' } }];

describe('an experiment', () => {
  it('runs each case on each model, several at once, and another process sees the results', async () => {
    const everyone = Promise.withResolvers();
    let asked = 0;
    const answer = async ({ model }) => {
      if (++asked === 4) everyone.resolve();
      await everyone.promise;
      return model === 'good' ? 'Hello.' : 'No.';
    };
    const { runAll, root } = await suite(ONE_STATE, { a: HELLO, b: HELLO }, answer, { env: PRICES });
    const app = openFolder(root);
    expect((await app.call('cases.progress', MAIN)).results).toEqual([]);
    const topics = [];
    app.workspace.core.events.subscribe(({ topic }) => topics.push(topic));

    const { results } = await runAll('live', { models: ['good', 'bad'], repeat: 3, parallel: 4 });
    expect(results.map(({ id }) => id).join('')).toBe('aaaaaabbbbbb');
    await vi.waitFor(() => expect(topics).toContain('cases'), 5000);
    expect((await app.call('cases.progress', MAIN)).results.map(({ verdict }) => verdict.status)).toEqual([
      'failed',
      'failed',
    ]);

    const { good, bad } = Object.fromEntries(
      (await app.call('cases.experiments', MAIN)).map((each) => [each.model, each]),
    );
    expect([good, bad]).toMatchObject([
      { passed: 6, runs: 6 },
      { passed: 0, runs: 6, version: good.version },
    ]);
    expect(good.costUsd).toBeGreaterThan(0);
    expect(good.tokens).toBeGreaterThan(0);
    const { verdict, differing } = await app.call('cases.compare', { ...MAIN, before: good.number, after: bad.number });
    expect(verdict).toBe('worse');
    expect(await app.call('sessions.get', { session: differing[0].trials[1][0].sessionId })).toMatchObject({
      origin: 'case',
    });
  });
});

describe('a comparison', () => {
  /** A word of 1s and 0s for each case. */
  const side = (words, mode = 'live', durationMs = 1) => ({
    mode,
    trials: words
      .split(' ')
      .flatMap((word, id) => word.split('').map((mark) => ({ id: `${id}`, passed: mark === '1', durationMs }))),
  });

  it.each([
    ['111 111', '111 111', 'same', false],
    ['111 111', '110 111', 'noise', false],
    ['111 111', '000 111', 'worse', true],
    ['000 111', '111 111', 'better', false],
    ['1 1 1', '0 0 0', 'unclear', true],
    ['1 1 1 1 1 1 0', '0 1 1 1 1 1 1', 'noise', false],
    ['1 1 1 1 1 1', '0 0 0 0 0 1', 'worse', true],
    ['11111 00000', '00000 11111', 'worse', true],
    ['111', '111 0', 'same', true],
  ])('of %s with %s is %s', (before, after, verdict, fails) => {
    const comparison = compare(side(before), side(after));
    expect([comparison.verdict, isRegression(comparison)]).toEqual([verdict, fails]);
  });

  it('knows no noise between replays, and tells a shift in time', () => {
    expect(compare(side('1 1 1 1 1 1', 'replay'), side('0 1 1 1 1 1', 'replay')).verdict).toBe('worse');
    expect(compare(side('111 111'), side('111 111', 'live', 2)).shifts).toEqual({
      costUsd: 'noise',
      tokens: 'noise',
      durationMs: 'higher',
    });
  });

  it('calls fewer than 1 in 20 runs of an unchanged, flaky suite worse', () => {
    const draws = fc.sample(fc.noBias(fc.nat(9)), { seed: 1, numRuns: 60_000 }).values();
    const run = () =>
      side(Array.from({ length: 10 }, () => [0, 1, 2].map(() => Number(draws.next().value < 7)).join('')).join(' '));
    const alarms = Array.from({ length: 1000 }, () => isRegression(compare(run(), run()))).filter(Boolean).length;
    expect(alarms).toBeGreaterThan(0);
    expect(alarms).toBeLessThan(50);
  });
});

describe('a dataset', () => {
  const spec = {
    instructions: 'Help.',
    states: { work: { triggers: { manual: { requires: [{ name: 'seats', type: 'integer' }] } } } },
  };
  const template = (dataset) =>
    caseText(
      [
        { send: 'Book ${{row.room}}.' },
        { reply: { includes: '${{ row.room }}' } },
        { variables: { expect: { seats: '${{row.seats}}' } } },
      ],
      {
        dataset,
        variables: { seats: '${{row.seats}}' },
      },
    );
  const opened = (name, text) =>
    suite(spec, { book: template(name) }, () => 'Zoë, 007', { files: { [`${TESTS}/${name}`]: text } });

  it.each([
    ['rows.csv', 'id,room,seats\nx,"Zoë, 007",4\ny,008,5\n'],
    ['my rows.csv', '\uFEFFid;room;seats\r\nx;Zoë, 007;4\r\n;;\r\ny;008;5'],
    ['report.csv', 'Rooms;;\n\nID; Room; Seats;\nx; Zoë, 007; 4,0;\ny; 008; ５;\nTotal;;9\n'],
    ['rows.jsonl', '\uFEFF{"id":"x","room":"Zoë, 007","seats":4}\r\n\r\n{"id":"y","room":"008","seats":5}\r\n'],
  ])('%s fills its case once for each row, and each row has its own recording', async (name, text) => {
    const { runAll } = await opened(name, text);
    const { results } = await runAll('record');
    expect(results.map(({ id, verdict }) => [id, verdict.failures])).toEqual([
      ['book@x', []],
      ['book@y', [expect.stringContaining('008')]],
    ]);
    expect(await runAll('replay', { filter: 'book@x' })).toMatchObject({ exitCode: 0, results: [{ id: 'book@x' }] });
  });

  it.each([
    ['rows.csv', 'room,seats\n"a\nb",1\nc,2,3\n', 1, '"3" in row 3, column 3'],
    ['rows.csv', 'room,seats\n"a\nb",1\nc,"1,200"\n', 4, 'may mean 1200 or 1.200'],
    ['rows.csv', 'room,seat\na,1\n', 2, 'no "seats"'],
    ['rows.csv', 'room,seats\n', 1, 'no rows'],
    ['rows.csv', 'id,room,seats\n../a,b,1\n', 2, 'must be 1 to 60'],
    ['rows.csv', 'id,room,seats\na,b,1\nA,b,1\n', 3, 'An earlier row'],
    ['rows.jsonl', '{"room":"a","seats":1}\n[1]\n', 2, 'one JSON object'],
  ])('%s with %j is refused at line %i', async (name, text, line, cause) => {
    const { call, runAll, model } = await opened(name, text);
    expect((await call('workflows.validate', MAIN)).diagnostics).toContainEqual(
      expect.objectContaining({ file: `${TESTS}/${name}`, line, message: expect.stringContaining(cause) }),
    );
    expect((await runAll()).exitCode).toBe(1);
    expect(model.requests).toEqual([]);
  });

  it("takes a rejected session as a row, once, with the reviewer's objection for the judge", async () => {
    const transitions = [
      { to: 'done', type: 'approve', description: 'Yes' },
      { to: 'done', type: 'reject', description: 'No' },
    ];
    const states = {
      draft: { ...START, transitions: edges('review') },
      review: { type: 'human', instructions: 'Decide.', transitions },
      done: {},
    };
    const replies = [advance('review'), 'Waiting.', 'Done.', advance('review'), 'Waiting.', '{"score": 1}'];
    const { call, runAll, model } = await suite({ ...ONE_STATE, states }, {}, replies);
    await call('sessions.send', {
      ...MAIN,
      session: 's',
      message: 'Draft ${{row.id}}.',
      variables: { total: 12 },
      wait: true,
    });
    await call('sessions.decide', { session: 's', choice: 'reject', comment: 'Too rude.', wait: true });
    expect(await call('cases.addRow', { session: 's' })).toEqual({ file: `${TESTS}/past-sessions.jsonl`, isNew: true });
    expect(await call('cases.addRow', { session: 's' })).toMatchObject({ isNew: false });
    expect((await runAll()).results).toMatchObject([
      { verdict: { failures: [] }, records: [{ kind: 'parked' }, { score: 1 }] },
    ]);
    expect(JSON.stringify(model.requests[3])).toContain('Draft ${{row.id}}.');
    expect(JSON.stringify(model.requests.at(-1))).toContain('Too rude.');
  });
});
