import { randomBytes } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { Session } from '#core/domain/session/session.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import { openFolder, tempFolder } from '#core/testing/folders.ts';
import { connect, lacksPostgres, newDatabase } from '#core/testing/postgres.ts';
import { nextCommit } from '../commits.ts';
import { journalOf, postgresJournalOf } from '../open.ts';
import { contractSuite } from '../testing/contract-suite.ts';

async function join(url) {
  const postgres = await connect(url);
  const { core, workspace } = openFolder(tempFolder());
  core.postgres = postgres;
  const close = async () => {
    await core.close();
    await postgres[Symbol.asyncDispose]();
  };
  return { journal: journalOf(workspace), adapter: await postgresJournalOf(workspace), postgres, close };
}

const STARTED = [
  { type: 'session.created', workflow: 'main', origin: 'app', replies: { kind: 'provider' } },
  { type: 'turn.opened', trigger: 'manual', state: 'work' },
];
const SAID = [{ type: 'message.added', role: 'user', text: 'Hello.' }];

describe.skipIf(lacksPostgres)('on PostgreSQL', () => {
  contractSuite(async () => {
    const url = await newDatabase();
    return () => join(url);
  });

  it('commits what runs alongside an append with it, or neither', async () => {
    const { journal, adapter, postgres } = await join();
    await postgres.run("CREATE TABLE jobs (id text CHECK (id <> 'bad'))");
    adapter.alongside =
      ([{ summary }]) =>
      (tx) =>
        tx.run('INSERT INTO jobs VALUES ($1)', [summary.sessionId]);
    const start = (id) => journal.append([nextCommit(new Session(id), STARTED)], { lease: 'take' });
    await start('good');
    await expect(start('bad')).rejects.toThrow('check constraint');
    expect([await journal.list(), await postgres.all('TABLE jobs')]).toMatchObject([
      [{ sessionId: 'good' }],
      [{ id: 'good' }],
    ]);
  });

  it('stores only the chunks that an edit changes, and keeps none that nothing needs', async () => {
    const { journal, postgres } = await join();
    const content = randomBytes(600_000);
    const keep = (id, lease = 'take') => {
      const commit = nextCommit(new Session(id), [...STARTED, { type: 'turn.ended', status: 'completed' }]);
      return journal.append([{ ...commit, blobs: new Map([[sha256(content), content]]) }], { lease });
    };
    const stored = async () => (await postgres.first('SELECT coalesce(sum(bytes), 0) AS bytes FROM chunks')).bytes;
    for (const id of ['a', 'b', 'c']) await (content.write(id, 300_000), keep(id));
    expect(await stored()).toBeLessThan(640_000);
    content.write('refused');
    await expect(keep('d', 7)).rejects.toThrow('was taken over');
    await postgres.run("UPDATE loose SET due = due - interval '1 hour'");
    await Array.fromAsync(journal.delete({}));
    expect([await stored(), await postgres.all('TABLE blobs; TABLE segments; TABLE loose')]).toEqual([0, []]);
  });

  it('fences the holder when another begins an epoch, and tells it so', async () => {
    const url = await newDatabase();
    const [a, b] = [await join(url), await join(url)];
    const heard = [];
    a.journal.onOthersChange((change) => heard.push(change));
    const session = new Session('s');
    const lease = await a.journal.append([nextCommit(session, STARTED)], { lease: 'take' });
    const begin = (id) => b.postgres.transaction((tx) => b.adapter.beginEpoch(tx, id));
    expect(await begin('s')).toBe(lease + 1);
    const commit = nextCommit(session, SAID);
    await expect(a.journal.append([commit], { lease })).rejects.toThrow('was taken over');
    await b.journal.append([commit], { lease: lease + 1 });
    await expect.poll(() => heard).toEqual([{ id: 's', seq: 2, epoch: lease + 1, inbox: false }]);
  });

  it('tells of every session in a burst, however long their ids, before it closes', async () => {
    const url = await newDatabase();
    const [a, b] = [await join(url), await join(url)];
    const heard = new Set();
    a.journal.onOthersChange((change) => heard.add(change?.id));
    const ids = Array.from({ length: 12 }, (_, index) => `${index}`.padEnd(1000, '語'));
    await Promise.all(ids.map((id) => b.journal.append([nextCommit(new Session(id), STARTED)], { lease: 'take' })));
    await b.close();
    await expect.poll(() => heard).toEqual(new Set(ids));
  });
});
