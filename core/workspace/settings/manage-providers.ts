import { SignalboxError } from '#core/domain/basics/errors.ts';
import { didYouMean } from '#core/domain/basics/suggest.ts';
import type { Core } from '../core.ts';
import { checkKey, parseBaseUrl } from './endpoint.ts';
import { keysOf } from './keys.ts';
import { defaultProviderOf, type Provider, providerSettingsOf } from './providers.ts';

/** A provider as it may be shown: with whether it has a key, and never the key. */
export interface ProviderView extends Provider {
  hasKey: boolean;
  isDefault: boolean;
}

export function listProviders(core: Core): ProviderView[] {
  const settings = providerSettingsOf(core).read();
  return settings.providers.map((provider) => ({
    ...provider,
    hasKey: keysOf(core).has(provider.name, provider.baseUrl),
    isDefault: provider === defaultProviderOf(settings),
  }));
}

export function findProvider(core: Core, name: string): Provider {
  const { providers } = providerSettingsOf(core).read();
  const provider = providers.find((other) => other.name === name);
  if (provider) return provider;
  const hint = didYouMean(
    name,
    providers.map((other) => other.name),
  );
  throw new SignalboxError('no-provider', `There is no provider named "${name}".${hint}`);
}

/**
 * Adds a provider, or with `replace` changes the one of that name. Its saved key stays only while its address does;
 * an empty `apiKey` removes it.
 */
export async function saveProvider(
  core: Core,
  draft: Provider,
  { apiKey, replace }: { apiKey?: string; replace?: boolean },
): Promise<void> {
  const provider = { ...draft, baseUrl: parseBaseUrl(draft.baseUrl, 'The address') };
  const { name, baseUrl } = provider;
  if (!/^[A-Za-z0-9][\w-]{0,63}$/.test(name)) {
    throw new SignalboxError(
      'model-settings',
      'Name the provider with letters, digits, "-" and "_", as in "my-server".',
    );
  }
  checkKey({ apiKey, keySource: 'the key that you entered' });
  await providerSettingsOf(core).update((settings) => {
    const index = settings.providers.findIndex((other) => other.name === name);
    if (index < 0) return { ...settings, providers: [...settings.providers, provider] };
    if (replace) return { ...settings, providers: settings.providers.with(index, provider) };
    throw new SignalboxError('provider-exists', `There is already a provider named "${name}". Choose another name.`);
  });

  const keys = keysOf(core);
  if (apiKey) await keys.set(name, baseUrl, apiKey);
  else if (apiKey === '' || !keys.has(name, baseUrl)) await keys.remove(name);
}

export async function removeProvider(core: Core, name: string): Promise<void> {
  findProvider(core, name);
  await keysOf(core).remove(name);
  await providerSettingsOf(core).update(({ providers, defaultProvider }) => ({
    providers: providers.filter((other) => other.name !== name),
    defaultProvider: defaultProvider === name ? undefined : defaultProvider,
  }));
}

export async function setDefaultProvider(core: Core, name: string): Promise<void> {
  findProvider(core, name);
  await providerSettingsOf(core).update((settings) => ({ ...settings, defaultProvider: name }));
}
