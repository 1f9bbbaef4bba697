import * as z from 'zod';
import { listModels } from '#core/adapters/models/model-list.ts';
import { chooseModel, endpointOf } from '#core/adapters/models/resolve.ts';
import { modelStatus } from '#core/adapters/models/status.ts';
import { tryModel } from '#core/adapters/models/try-model.ts';
import { tuningFrom } from '#core/adapters/models/tuning.ts';
import { environmentOf } from '#core/workspace/config/environment.ts';
import { type Endpoint, parseBaseUrl } from '#core/workspace/settings/endpoint.ts';
import { keysOf } from '#core/workspace/settings/keys.ts';
import {
  findProvider,
  listProviders,
  removeProvider,
  saveProvider,
  setDefaultProvider,
} from '#core/workspace/settings/manage-providers.ts';
import { PRESETS } from '#core/workspace/settings/presets.ts';
import { providerSchema } from '#core/workspace/settings/providers.ts';
import { method, type MethodContext } from '../requests/method.ts';

const provider = providerSchema();
const named = z.object({ name: z.string() });
/** Left out, the saved key stays; empty, there is none. */
const apiKey = z.string().trim().optional();
/** A saved provider's name, or a form that is not saved yet. Left out, it is the endpoint that a session would use. */
const target = z
  .union([z.string(), provider.pick({ protocol: true, baseUrl: true }).extend({ name: z.string(), apiKey })])
  .optional();

function endpointFor(wanted: z.output<typeof target>, context: MethodContext, model?: string): Endpoint {
  if (wanted === undefined) return chooseModel(context.workspace, model).endpoint();
  if (typeof wanted === 'string') return endpointOf(context.core, findProvider(context.core, wanted));
  const baseUrl = parseBaseUrl(wanted.baseUrl, 'The address');
  return { ...endpointOf(context.core, { ...wanted, baseUrl, models: [] }, wanted.apiKey), keySource: 'the key' };
}

export const methods = {
  presets: method('read', z.object({}), () => Object.entries(PRESETS).map(([name, preset]) => ({ name, ...preset }))),

  providers: method('administer', z.object({}), (_, { core }) => ({
    providers: listProviders(core),
    hasKeychain: keysOf(core).hasKeychain,
  })),

  save: method(
    'administer',
    z.object({ provider, apiKey, replace: z.boolean().optional() }),
    ({ provider, ...options }, { core }) => saveProvider(core, provider, options),
  ),

  remove: method('administer', named, ({ name }, { core }) => removeProvider(core, name)),

  setDefault: method('administer', named, ({ name }, { core }) => setDefaultProvider(core, name)),

  /** What a session in this workspace would use. Refetch on `settings` and `files`. */
  status: method('read', z.object({ model: z.string().optional() }), ({ model }, { workspace }) =>
    modelStatus(workspace, model),
  ),

  /** Asks the provider. Only the endpoint matters here, so any id stands in for a model that is not named yet. */
  list: method('administer', z.object({ provider: target }), ({ provider }, context) =>
    listModels(context.core, endpointFor(provider, context, 'any')),
  ),

  /** Makes two small model calls. A model that fails them is a result, not an error. */
  test: method(
    'administer',
    z.object({ provider: target, model: z.string().trim().min(1).optional() }),
    ({ provider, model }, context) => {
      const { core } = context;
      if (provider === undefined) {
        const choice = chooseModel(context.workspace, model);
        return tryModel(core, choice.endpoint(), choice.id, tuningFrom(environmentOf(context.workspace)));
      }
      const name = typeof provider === 'string' ? provider : provider.name;
      return tryModel(core, endpointFor(provider, context), model ?? findProvider(core, name).model);
    },
  ),
};
