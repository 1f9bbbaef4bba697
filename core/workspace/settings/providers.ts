import * as z from 'zod';
import { service } from '#core/platform/scope.ts';
import type { Core } from '../core.ts';
import { PROTOCOLS } from './endpoint.ts';
import { SettingsFile } from './settings-file.ts';

/** A model provider as Settings keeps it. Its key is kept apart, in `keys.ts`. */
export type Provider = z.output<ReturnType<typeof providerSchema>>;

interface ProviderSettings {
  providers: Provider[];
  defaultProvider?: string;
}

// oxlint-disable-next-line typescript/explicit-module-boundary-types -- the type is inferred from the schema
export function providerSchema() {
  const rate = z.number().nonnegative();
  const prices = z.object({ input: rate, output: rate, cacheRead: rate.optional(), cacheWrite: rate.optional() });
  return z.object({
    name: z.string(),
    protocol: z.enum(PROTOCOLS),
    baseUrl: z.string(),
    /** The model used where a workflow names none. */
    model: z.string().trim().min(1, 'name a model'),
    /** What is known of the provider's models, from its own list or from the user. */
    models: z
      .array(z.object({ id: z.string(), contextTokens: z.int().positive().optional(), prices: prices.optional() }))
      .default([]),
  });
}

/** The one that the user chose, else the first. */
export function defaultProviderOf({ providers, defaultProvider }: ProviderSettings): Provider | undefined {
  return providers.find(({ name }) => name === defaultProvider) ?? providers[0];
}

export const providerSettingsOf = service(
  (core: Core) =>
    new SettingsFile<ProviderSettings>(core, 'settings.json', { providers: [] }, () =>
      z.object({ providers: z.array(providerSchema()), defaultProvider: z.string().optional() }),
    ),
);
