import { OWNER, type Principal } from '#core/domain/access/principal.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { firstReferenceIn, isSealed, maskedValue } from '#core/platform/masks.ts';
import { secretsOf } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';

/** A program may relay a stranger's words to these, so a reference in them stays mere text. */
const TAKES_MESSAGES = /^(sessions|programs)\.(send|reply|deliver)$/;

/** Runs a method that shows sessions. Its caller gets references for secrets, and what an administrator hands back has them resolved again. */
export async function withReferences(
  workspace: Workspace,
  principal: Principal,
  { method, input }: { method: string; input: unknown },
  handle: (input: unknown) => unknown,
): Promise<unknown> {
  const secrets = secretsOf(workspace);
  const unseal = (text: string): string => {
    const name = firstReferenceIn(text);
    if (name && principal.role !== OWNER.role)
      throw new SignalboxError(
        'forbidden',
        `This holds a reference to the secret ${name}, which only an administrator may use.`,
      );
    return isSealed(text) ? secrets.masks.unseal(text) : text;
  };
  try {
    const output = await handle(TAKES_MESSAGES.test(method) ? input : maskedValue(input, unseal));
    // The inbox spans every open workspace.
    const others = method.startsWith('inbox.') ? workspace.core.workspaces.filter((open) => open !== workspace) : [];
    const masks = [secrets.masks.seal, ...others.map((open) => secretsOf(open).masks.refer)];
    return masks.reduce((shown, mask) => maskedValue(shown, mask), output);
  } catch (error) {
    if (error instanceof SignalboxError) error.message = secrets.masks.refer(error.message);
    throw error;
  }
}
