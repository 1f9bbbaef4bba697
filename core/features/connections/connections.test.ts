import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { START, workflowFiles } from '#core/engine/testing/scenario.ts';
import { tempWorkspace } from '#core/testing/folders.ts';
import { keysOf } from '#core/workspace/settings/keys.ts';
import { claimsOf } from '../trust/claims.ts';

const ERP = '[connections.erp]\nurl = "https://erp.example/api/"\n';

it.each([
  ['[connections.erp]\nurl = "erp.example"', /:2:.*starts with https/],
  ['[connections.erp]\nurl = "https://erp.example/?key=1"', /:2:.*set "query"/],
  ['[connections.a__b]\nurl = "https://erp.example"', /:1:.*cannot begin/],
  [`${ERP}bearer_env = "sk-123"`, /:3:.*not its value/],
  [`${ERP}bearer_env = "A"\nheader = "X"\nkey_env = "B"`, /:4:.*one kind of credential/],
  [`${ERP}header = "X"`, /:3:.*also needs "key_env"/],
  [`${ERP}key_env = "A"`, /:3:.*needs "header" or "query"/],
  [`${ERP}oauth = "sign_in"\ntoken_url = "https://a.example"`, /:3:.*also needs "authorize_url"/],
  [`${ERP}headers = { Authorization = "Bearer \${A}" }`, /:3:.*"key_env"/],
])('says where and why %j is wrong', async (toml, message) => {
  await expect(tempWorkspace({ 'signalbox.toml': toml }).call('connections.list', {})).rejects.toThrow(message);
});

it('tells the trust question where a connection goes, and what it is given', () => {
  const toml = `${ERP}oauth = "client_credentials"\ntoken_url = "https://login.example/t"\nclient_secret_env = "SECRET"`;
  expect(claimsOf(tempWorkspace().workspace, 'signalbox.toml', toml)).toMatchObject([
    {
      kind: 'endpoint',
      summary: 'erp: https://erp.example/api/ (is given your SECRET; signs in at https://login.example/t)',
    },
  ]);
});

it('uses no connection of a folder that is not trusted', async () => {
  const { call } = tempWorkspace({ 'signalbox.toml': ERP }, { host: { trusts: () => false } });
  expect(await call('connections.test', { name: 'erp' })).toEqual({
    ok: false,
    message: expect.stringContaining('Trust the folder'),
  });
  await expect(call('connections.signIn', { of: 'connection', name: 'erp' })).rejects.toThrow('Trust the folder');
});

it('leaves the file as it was, and no key behind, once a connection is removed', async () => {
  const before = '# Ours\r\n[limits]\r\nsession_usd = 2\r\n';
  const { call, root, core } = tempWorkspace({ 'signalbox.toml': before });
  const saving = { name: 'erp', values: { url: 'https://erp.example', bearer_env: 'ERP' }, secret: 'k3y-of-the-erp' };
  await call('connections.save', saving);
  await expect(call('connections.save', saving)).rejects.toThrow('already a connection');
  expect((await call('connections.list', {})).connections).toMatchObject([{ kind: 'bearer', secretSource: 'saved' }]);
  await call('connections.remove', { name: 'erp' });
  expect([readFileSync(join(root, 'signalbox.toml'), 'utf8'), keysOf(core).all()]).toEqual([before, []]);
});

it('reports a misspelt connection, operation or argument before a run', async () => {
  const allow = [
    { tool: 'http_request', connection: 'epr' },
    'erp__getOrdr',
    { tool: 'erp__getOrder', args: { idd: '1' } },
  ];
  const paths = { '/orders/{id}': { get: { operationId: 'getOrder', parameters: [{ name: 'id', in: 'path' }] } } };
  const { call } = tempWorkspace({
    'signalbox.toml': `${ERP}openapi = "erp.json"`,
    'erp.json': JSON.stringify({ openapi: '3.0.0', paths }),
    ...workflowFiles({ main: { states: { work: { ...START, tools: { allow } } } } }),
  });
  const messages = (await call('workflows.validate', { workflow: 'main' })).diagnostics
    .map(({ message }) => message)
    .join('\n');
  for (const part of ['no connection "epr"', 'no tool "erp__getOrdr"', 'no argument "idd"'])
    expect(messages).toContain(part);
});
