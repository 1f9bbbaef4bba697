import { rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { Masks, redactor } from '#core/platform/masks.ts';
import { withoutKeys } from '#core/platform/secrets.ts';
import { tempFolder, tempWorkspace, writeFiles } from '#core/testing/folders.ts';
import { keysOf } from '../settings/keys.ts';
import { environmentOf } from './environment.ts';
import { redactorOf } from './secrets.ts';

describe('the environment of a workspace', () => {
  it.each([
    ['cli', 'here'],
    ['desktop', undefined],
  ])("is the process's, then the folder's, and for %s gives %s from the current folder", (kind, third) => {
    const cwd = vi.spyOn(process, 'cwd').mockReturnValue(tempFolder({ '.env': 'A=here\nB=here\nC=here' }));
    onTestFinished(() => cwd.mockRestore());
    const { workspace } = tempWorkspace({ '.env': 'A=root\nB=root' }, { env: { A: 'process' }, host: { kind } });
    const { A, B, C } = environmentOf(workspace);
    expect([A, B, C]).toEqual(['process', 'root', third]);
  });

  it('reads a file with a byte order mark, CRLF, quotes and export', () => {
    const { workspace } = tempWorkspace({
      '.env': '\uFEFFA=1\r\n# note\r\nexport B="два # слова"\r\nC = 3 # three\r\n',
    });
    expect(environmentOf(workspace)).toMatchObject({ A: '1', B: 'два # слова', C: '3' });
  });

  it('names a file that was saved as UTF-16, as Windows PowerShell does', () => {
    const { workspace, root } = tempWorkspace({ '.env': Buffer.from('\uFEFFA=1\r\n', 'utf16le') });
    expect(() => environmentOf(workspace)).toThrow(`${join(root, '.env')}: The file is not UTF-8`);
  });

  it('names a file whose lines end in CR alone', () => {
    const { workspace } = tempWorkspace({ '.env': '# keys\rA=1\r' });
    expect(() => environmentOf(workspace)).toThrow('CR alone');
  });

  it('follows edits, and trust', () => {
    let trusted = false;
    const { workspace, root } = tempWorkspace({ '.env': 'A=1' }, { host: { trusts: () => trusted } });
    expect(environmentOf(workspace).A).toBeUndefined();
    trusted = true;
    expect(environmentOf(workspace).A).toBe('1');
    writeFiles(root, { '.env': 'A=22' });
    expect(environmentOf(workspace).A).toBe('22');
    rmSync(join(root, '.env'));
    expect(environmentOf(workspace).A).toBeUndefined();
  });
});

describe('redaction', () => {
  it('masks secrets of the environment, .env and Settings, also those added or replaced later', async () => {
    const env = { GITHUB_TOKEN: 'first-secret-1', DATABASE_URL: 'postgres://app:second-secret-2@db/app' };
    const { workspace, core, root } = tempWorkspace({ '.env': 'ARCHMAX_API_KEY=third-secret-3' }, { env });
    const redact = redactorOf(workspace);
    expect(redact('first-secret-1 second-secret-2 third-secret-3')).toBe('[redacted] [redacted] [redacted]');

    writeFiles(root, { '.env': 'ARCHMAX_API_KEY=fourth-secret-4' });
    await keysOf(core).set('mine', 'http://127.0.0.1/v1', 'fifth-secret-5');
    expect(redact('third-secret-3 fourth-secret-4 fifth-secret-5')).toBe('[redacted] [redacted] [redacted]');
  });

  it('masks the credentials that .mcp.json spells out or names, and nothing else of it', () => {
    const secrets = Array.from({ length: 10 }, (_, n) => `literal-secret-${n}`);
    const [a, b, c, d, e, f, g, h, i, j] = secrets;
    const plain = ['server-main.js', 'eu-west-1a', '${DEPOT}', '/keys/depot.pem', 'application/json', '--verbose'];
    const mcpServers = {
      local: {
        args: [
          plain[0],
          '--api-key',
          a,
          `--token=${b}`,
          '--header',
          `Authorization: Bearer ${c}`,
          '--key',
          plain[3],
          '--no-auth',
          plain[5],
        ],
        env: { API_KEY: d, REGION: plain[1], DEPOT_KEY: plain[2], MY_TOKEN: `\${MY_TOKEN:-${e}}` },
      },
      remote: {
        url: `https://me:${f}@depot.example/mcp?api_key=${g}&region=${plain[1]}`,
        headers: { Authorization: `Bearer ${h}`, 'X-Auth': i, Accept: plain[4] },
      },
      odd: [null],
    };
    const redact = redactorOf(
      tempWorkspace({ '.mcp.json': JSON.stringify({ mcpServers }), '.env': `DEPOT=${j}` }).workspace,
    );
    expect([...secrets, ...plain].map(redact)).toEqual([...secrets.map(() => '[redacted]'), ...plain]);
  });

  it('masks a stream as it does the whole text, wherever the pieces are cut', () => {
    const secrets = ['sk-abc-123', 'sk-abc-123-longer', '123-sk-123', 'two words 4'];
    const text = fc
      .array(fc.constantFrom(...secrets, 'sk-', 'abc-', '123', '-', ' ', 'two ', 'ж'))
      .map((parts) => `${parts.join('')}.`);
    const property = fc.property(text, fc.integer({ min: 1, max: 12 }), (whole, size) => {
      const pieces = whole.match(new RegExp(`.{1,${size}}`, 'g'));
      const mask = new Masks(secrets.map((value) => ({ name: 'KEY', value }))).inPieces();
      expect(pieces.map((piece) => mask(piece)).join('')).toBe(redactor(secrets)(whole));
    });
    fc.assert(property, { seed: 4, numRuns: 1000 });
  });

  it.each([
    'https://depot.example/v1?region=eu&api_key=$&page=2',
    'https://depot.example/file?sig=$',
    'Server=db;User Id=app;Password=$;Encrypt=true',
    '{"region": "eu", "apiKey": "$"}',
    String.raw`{"inner":"{\"token\":\"$\"}"}`,
    'depot serve -k $ --verbose',
    'depot serve --api-key $',
    'curl -H "Authorization: Bearer $"',
    'redis://:$@cache:6379',
  ])('finds the key in %s, as a variable or an argument', (form) => {
    const [inVariable, inArgument] = ['inner-secret-1', 'inner-secret-2'].map((key) => form.replace('$', key));
    const mcpServers = { depot: { command: 'depot', args: [inArgument] } };
    const { workspace } = tempWorkspace(
      { '.mcp.json': JSON.stringify({ mcpServers }) },
      { env: { DEPOT: inVariable } },
    );
    expect(redactorOf(workspace)('inner-secret-1 inner-secret-2')).toBe('[redacted] [redacted]');
    expect(withoutKeys(form.replace('$', 'x1'))).toBe(form.replace('$', '…'));
  });

  it.each([
    'const token = args.token; // Basic usage: pass the key as text',
    'curl -k https://depot.example --key ./depot.pem --token ${DEPOT_TOKEN}',
    'sh -c "KEY=`curl depot.example`"',
    'max_tokens: 4096',
  ])('hides nothing of %s', (text) => expect(withoutKeys(text)).toBe(text));

  it('leaves placeholders and ordinary settings alone', () => {
    const env = {
      A_KEY: 'none',
      B_KEY: 'mock',
      C_KEY: 'not-needed',
      PGPASSWORD: 'postgres',
      ARCHMAX_MAX_TOKENS: '10000000',
      TOKEN_FILE: '/run/token.txt',
      SSH_AUTH_SOCK: '/run/agent.1',
    };
    const text = Object.values(env).join(' ');
    expect(redactorOf(tempWorkspace({}, { env }).workspace)(text)).toBe(text);
  });

  it('changes nothing of a JSON text but the secret', () => {
    const text = String.raw`{ "a": "\u4e2d\/ my-secret-1", "b": "\u00e9", "c": 1.50 }`;
    expect(redactor(['my-secret-1'])(text)).toBe(text.replace('my-secret-1', '[redacted]'));
  });

  it('keeps JSON valid and free of the secret, at any depth of quoting', () => {
    const secret = fc.stringMatching(/^[nu"\\1:,]{3}[\w"\\/,]{5,12}9$/);
    fc.assert(
      fc.property(secret, fc.string(), (secret, around) => {
        const text = `${around}\n${secret}${around}`;
        const value = { text, nested: JSON.stringify([text]), decoy: `\n${secret.slice(1)}`, count: 111_111_119 };
        const masked = JSON.parse(redactor([secret, '111111119'])(JSON.stringify(value)));
        expect(masked.text).not.toContain(secret);
        expect(JSON.parse(masked.nested)).toEqual([masked.text]);
        expect(masked).toMatchObject({ decoy: value.decoy, count: value.count });
      }),
      { seed: 9, numRuns: 300 },
    );
  });
});
