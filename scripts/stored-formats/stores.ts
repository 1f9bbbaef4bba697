import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { verdictStoreOf } from '#core/adapters/verdicts/store.ts';
import { callerOf } from '#core/api/dispatcher.ts';
import { createCore } from '#core/features/hosting/create-core.ts';
import { followUpOf } from '#core/features/notify/follow-up.ts';
import { backUp } from '#core/features/operations/backup.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import { keychainOf, rowCounts } from '#core/testing/stored-folders.ts';
import { upload } from '#core/testing/transfers.ts';
import { recorderOf } from './answers.ts';
import { writeInto } from './unfinished.ts';

const KEY = 'sk-fixture-0123456789abcdef';

/** Adds to an unfinished workspace in `folder` what the other stores, the settings and a backup hold. */
export async function fillStores(folder: string, root: string, home: string): Promise<void> {
  // It is down, so whatever is sent stays in the outbox.
  await using channel = createServer((_, response) => response.writeHead(503).end());
  await once(channel.listen(0, '127.0.0.1'), 'listening');
  const CHAT_URL = `http://127.0.0.1:${(channel.address() as AddressInfo).port}/chat`;
  appendFileSync(join(root, 'signalbox.toml'), '[notify.chat]\nslack_env = "CHAT_URL"\n');

  const vaults = {};
  using keychain = keychainOf(vaults);
  const core = createCore({ kind: 'cli', trusts: () => true }, { ...keychain.env, SIGNALBOX_HOME: home, CHAT_URL });
  const workspace = core.open(root);
  const call = callerOf(core);

  const provider = {
    name: 'hosted',
    protocol: 'anthropic' as const,
    baseUrl: 'https://models.invalid',
    model: 'small',
  };
  await call('models.save', { provider, apiKey: KEY });
  await call('app.setPreferences', { tray: true });
  await call('archive.setRetention', { days: 36_500 });
  await call('people.add', { name: 'Accounts', role: 'approver' });
  await call('people.addToken', { label: 'ci', scopes: ['read', 'publish'] });
  const key = sha256('verdict');
  const record = JSON.stringify({ schema: 2, key, verdict: 'GREEN' });
  await verdictStoreOf(core).add({ key, execution: 'run-1-1', completedAt: Date.now(), publisher: 'ci', record });

  // In compressed chunks, with a secret in one.
  const prices = `${Array.from({ length: 2000 }, (_, n) => `tea ${n},${n % 97}\n`).join('')}${KEY}\n`;
  const files = { prices: { name: 'prices.csv', base64: btoa(prices) } };
  const replies = { kind: 'recording', name: 'demo' } as const;
  await call('sessions.send', { workflow: 'order', session: 'placed', message: 'Order tea.', replies, wait: true });
  await call('sessions.decide', { session: 'placed', to: 'placed', by: 'Accounts', wait: true });
  await call('sessions.send', { workflow: 'order', session: 'sealed', message: KEY, files, replies, wait: true });
  await followUpOf(workspace).lookNow();
  await call('cases.save', { session: 'placed', title: 'Tea is ordered' });
  await call('cases.run', { workflow: 'order', mode: 'replay' });
  const rows = await upload(call, Buffer.from('n\n1\n2\n'));
  const { id: batch } = await call('batches.open', { workflow: 'count', name: 'numbers.csv', upload: rows });
  await call('batches.run', { batch, wait: true });

  const { ask, answers } = recorderOf(call);
  await ask('models.providers', {});
  await ask('app.preferences', {});
  await ask('archive.retention', {});
  await ask('batches.get', { batch, limit: 9 });
  await ask('cases.experiments', { workflow: 'order' });
  await ask('stats.sessions', { workflow: 'order', state: 'draft', to: 'review' });
  await ask('people.list', {});
  await backUp(workspace, join(folder, 'backup.db'));
  const counts = await rowCounts(workspace);
  await core.close();

  for (const [store, tables] of Object.entries(counts))
    if (!Object.values(tables).some(Boolean)) throw new Error(`The fixture has nothing in the store "${store}".`);
  writeInto(folder, { 'expected.json': JSON.stringify({ answers, counts, vaults, key: KEY, prices: sha256(prices) }) });
}
