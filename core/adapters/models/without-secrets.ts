import type { Model } from '#core/domain/session/model.ts';
import { maskedList, maskedValue } from '#core/platform/masks.ts';
import { secretsOf } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';

/** The model, sent a reference in the place of each secret in any part of a request. */
export function withoutSecrets(workspace: Workspace, model: Model): Model {
  return {
    id: model.id,
    vendor: model.vendor,
    limits: () => model.limits(),
    reply({ messages, tools, ...rest }, options) {
      const { refer } = secretsOf(workspace).masks;
      const shown = { messages: maskedList(messages, refer), tools: maskedList(tools, refer) };
      return model.reply({ ...maskedValue(rest, refer), ...shown }, options);
    },
  };
}
