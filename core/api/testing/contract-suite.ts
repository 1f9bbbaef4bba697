import { expect, it, onTestFinished } from 'vitest';
import { tempFolder } from '../../testing/folders.ts';

/** What every transport must do. `connect` gives a `Transport` to a long-lived core. */
export function contractSuite(connect) {
  async function opened(files = {}) {
    const transport = await connect();
    const { output } = await transport.call({ method: 'workspaces.open', input: { path: tempFolder(files) } });
    const call = (method, input, workspace = output.id) => transport.call({ method, input, workspace });
    onTestFinished(() => call('workspaces.close', {}));
    return { transport, call, id: output.id };
  }

  it('carries large text in any script unchanged, both ways', async () => {
    const { call } = await opened();
    const text = '\uFEFF"ж" \u2028 😀 \\ \r\n'.repeat(50_000);
    expect(await call('documents.save', { path: 'a.md', text, replaces: null })).toMatchObject({
      output: { saved: true },
    });
    expect((await call('documents.read', { path: 'a.md' })).output.text).toBe(text);
  });

  it('answers as JSON would, with no member for what is undefined', async () => {
    const { call } = await opened();
    expect(await call('app.setPreferences', {})).toStrictEqual({ ok: true });
  });

  it.each([
    ['an unknown method', 'app.constructor', {}, 'invalid-request'],
    ['a wrong input', 'workspaces.open', { path: 7 }, 'invalid-request'],
    ['a relative folder', 'workspaces.open', { path: 'somewhere' }, 'no-folder'],
  ])('reports %s as a code and a message', async (_, method, input, code) => {
    const { call } = await opened();
    expect(await call(method, input)).toStrictEqual({ ok: false, error: { code, message: expect.any(String) } });
  });

  it('gives each of many calls at once its own answer, in the workspace that it names', async () => {
    const { call, id: first } = await opened({ 'a.md': 'first' });
    const second = (await call('workspaces.open', { path: tempFolder({ 'a.md': 'second' }) })).output.id;
    const asked = Array.from({ length: 100 }, (_, index) => (index % 3 ? first : second));
    const answers = await Promise.all(asked.map((id) => call('documents.read', { path: 'a.md' }, id)));
    expect(answers.map(({ output }) => output.text)).toEqual(asked.map((id) => (id === first ? 'first' : 'second')));
    expect(await call('documents.read', { path: 'a.md' }, 'closed')).toMatchObject({ error: { code: 'no-workspace' } });
  });

  it('delivers events until the listener leaves', async () => {
    const { transport, call, id } = await opened();
    const [stayed, left] = [[], []];
    const leave = transport.subscribe((event) => stayed.push(event));
    transport.subscribe((event) => left.push(event))();
    await call('documents.save', { path: 'a.md', text: 'new', replaces: null });
    await expect.poll(() => stayed).toContainEqual({ type: 'changed', topic: 'files', workspace: id, key: 'a.md' });
    expect(left).toEqual([]);
    leave();
  });
}
