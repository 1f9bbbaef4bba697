import { maskedBytes, maskedValue, type Masks } from '#core/platform/masks.ts';
import { secretsOf, unsealed } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';
import type { Commit, Journal } from './journal.ts';

/** Begins each content that sealing changed, and can begin no other. Offsets in such a content are not the file's. */
const SEALED = Buffer.from('[redacted:]');

/**
 * A journal that gives back what it was given, and yet holds no secret: `store` gets a reference in the place of each.
 * A method that is not named here takes no text to keep, and has all that it gives unsealed.
 */
export function sealed(workspace: Workspace, store: Journal): Journal {
  async function* unsealedEach(values: AsyncIterable<unknown>): AsyncGenerator {
    for await (const value of values) yield unsealed(workspace, value);
  }

  const own: Pick<Journal, 'append' | 'blob'> = {
    async append(commits, options) {
      const { masks } = secretsOf(workspace);
      return store.append(await Promise.all(commits.map((commit) => sealedCommit(commit, masks))), options);
    },
    async blob(hash, part) {
      const start = await store.blob(hash, part && { offset: 0, length: SEALED.length });
      if (!SEALED.equals(start.subarray(0, SEALED.length))) return part ? store.blob(hash, part) : start;
      const stored = (part ? await store.blob(hash) : start).subarray(SEALED.length);
      const content = Buffer.from(maskedBytes(stored, secretsOf(workspace).masks.unseal));
      return part ? content.subarray(part.offset, part.offset + part.length) : content;
    },
  };

  return new Proxy(store, {
    get(_, name) {
      const member: unknown = Reflect.get(Object.hasOwn(own, name) ? own : store, name);
      if (typeof member !== 'function' || Object.hasOwn(own, name)) return member;
      return (...args: unknown[]): unknown => {
        const result: unknown = member.apply(store, args);
        if (result instanceof Promise) return result.then((value) => unsealed(workspace, value));
        return Symbol.asyncIterator in Object(result) ? unsealedEach(result as AsyncIterable<unknown>) : result;
      };
    },
  });
}

async function sealedCommit({ blobs = new Map(), copyOf, ...plain }: Commit, masks: Masks): Promise<Commit> {
  const contents = new Map(blobs);
  for (const [hash, content] of contents) {
    const stored = (await masks.mayBeIn(content)) ? maskedBytes(content, masks.seal) : content;
    if (stored !== content) contents.set(hash, Buffer.concat([SEALED, stored]));
  }
  const commit = maskedValue(plain, masks.seal);
  // A session is looked up by these, also in a process that knows other secrets.
  const { sessionId, workflow } = plain.summary;
  return { ...commit, summary: { ...commit.summary, sessionId, workflow }, blobs: contents, copyOf };
}
