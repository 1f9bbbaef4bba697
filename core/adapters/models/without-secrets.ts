import type { Model } from '#core/domain/session/model.ts';
import { type Masks, maskedValue } from '#core/platform/masks.ts';
import { secretsOf } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';

/** Each message and list of tools is searched once, and then keeps its identity, until there is a new secret. */
const shownBy = new WeakMap<Masks, WeakMap<object, object>>();

/** The model, sent a reference in the place of each secret in any part of a request. */
export function withoutSecrets(workspace: Workspace, model: Model): Model {
  return {
    id: model.id,
    vendor: model.vendor,
    limits: () => model.limits(),
    reply({ messages, tools, ...rest }, options) {
      const { masks } = secretsOf(workspace);
      const known = shownBy.get(masks) ?? new WeakMap<object, object>();
      shownBy.set(masks, known);
      const shown = <T extends object>(part: T): T => {
        if (!known.has(part)) known.set(part, maskedValue(part, masks.refer));
        return known.get(part) as T;
      };
      const request = { ...maskedValue(rest, masks.refer), messages: messages.map(shown), tools: shown(tools) };
      return model.reply(request, options);
    },
  };
}
