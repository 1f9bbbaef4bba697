import { codeOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { isLoopback } from '#core/domain/resources/urls.ts';
import type { Model } from '#core/domain/session/model.ts';
import type { Environment } from '#core/platform/environment.ts';
import { environmentOf } from '#core/workspace/config/environment.ts';
import type { Core, Workspace } from '#core/workspace/core.ts';
import { type Endpoint, parseBaseUrl, type Protocol } from '#core/workspace/settings/endpoint.ts';
import { keysOf } from '#core/workspace/settings/keys.ts';
import { PRESETS } from '#core/workspace/settings/presets.ts';
import { defaultProviderOf, type Provider, providerSettingsOf } from '#core/workspace/settings/providers.ts';
import { ModelClient } from './client.ts';
import { tuningFrom } from './tuning.ts';
import { withoutSecrets } from './without-secrets.ts';

/** A model id and who serves it. */
export interface ModelChoice {
  id: string;
  baseUrl: string;
  /** Absent when the `ARCHMAX_*` variables name the endpoint. */
  provider?: Provider;
  /** Opens the key. */
  endpoint(): Endpoint;
}

/**
 * The model for a session, rubric or judge. Throws `no-model` when nothing is set up, and contacts nothing.
 * Keep the result for a whole turn: it caches its work.
 */
export function resolveModel(workspace: Workspace, id?: string): Model {
  const choice = chooseModel(workspace, id);
  return withoutSecrets(
    workspace,
    new ModelClient(workspace.core, choice.endpoint(), choice.id, tuningFrom(environmentOf(workspace))),
  );
}

/** Whether a model is set up. It may still be set up wrongly, which `resolveModel` then explains. */
export function hasModel(workspace: Workspace): boolean {
  try {
    chooseModel(workspace);
    return true;
  } catch (error) {
    return codeOf(error) !== 'no-model';
  }
}

/**
 * `<provider>:<model>` names a provider in Settings. Any other id, or none, goes to the `ARCHMAX_*` endpoint when
 * there is one, else to the default provider, unless only another provider lists it.
 */
export function chooseModel(workspace: Workspace, requested?: string): ModelChoice {
  const { core } = workspace;
  const env = environmentOf(workspace);
  const id = requested || env.ARCHMAX_MODEL?.trim();
  const settings = providerSettingsOf(core).read();
  const at = (provider: Provider, model?: string): ModelChoice => ({
    id: model || provider.model,
    baseUrl: provider.baseUrl,
    provider,
    endpoint: () => endpointOf(core, provider),
  });

  const named = settings.providers.find(({ name }) => id?.startsWith(`${name}:`));
  if (named) return at(named, id?.slice(named.name.length + 1));
  if (env.ARCHMAX_API_BASE_URL?.trim()) {
    if (!id)
      throw new SignalboxError('no-model', 'No model is named. Set ARCHMAX_MODEL, or settings.model in the workflow.');
    const endpoint = environmentEndpoint(env);
    return { id, baseUrl: endpoint.baseUrl, endpoint: () => endpoint };
  }
  const usual = defaultProviderOf(settings);
  if (!usual) throw noModel(workspace);
  const lists = ({ model, models }: Provider): boolean => model === id || models.some((known) => known.id === id);
  return at([usual, ...settings.providers].find(lists) ?? usual, id);
}

function noModel(workspace: Workspace): SignalboxError {
  const dotEnv = workspace.trusted ? '.env' : '.env, which is read once you trust this folder';
  return new SignalboxError(
    'no-model',
    `No model is set up. Add a provider in Settings or with "signalbox models add", or set ARCHMAX_API_BASE_URL, ARCHMAX_API_KEY and ARCHMAX_MODEL in the environment or in ${dotEnv}.`,
  );
}

function environmentEndpoint(env: Environment): Endpoint {
  const baseUrl = parseBaseUrl(env.ARCHMAX_API_BASE_URL ?? '', 'ARCHMAX_API_BASE_URL');
  return {
    // A vendor's own API caches prompts and keeps reasoning, where its compatible one does not.
    protocol: Object.values(PRESETS).find((preset) => preset.baseUrl === baseUrl)?.protocol ?? 'compatible',
    baseUrl,
    apiKey: env.ARCHMAX_API_KEY?.trim(),
    keySource: 'ARCHMAX_API_KEY',
    models: [],
  };
}

export function endpointOf(core: Core, provider: Omit<Provider, 'model'>, apiKey?: string): Endpoint {
  const { name, protocol, baseUrl, models } = provider;
  apiKey ??= keysOf(core).get(name, baseUrl);
  return { protocol, baseUrl, apiKey, keySource: `the key of "${name}" in Settings`, models };
}

/** The backends that artifactize knows by name. */
const BACKENDS = new Map<string, { protocol: Protocol; baseUrl?: string; keyVariable?: string }>([
  ['openai', { ...PRESETS.openai, keyVariable: 'OPENAI_API_KEY' }],
  ['anthropic', { ...PRESETS.anthropic, keyVariable: 'ANTHROPIC_API_KEY' }],
  ['gemini', { ...PRESETS.gemini, keyVariable: 'GEMINI_API_KEY' }],
  ['codex', { protocol: 'openai-responses' }],
]);

/**
 * The model for an Agent eval: by the backend's key in the environment, else by the provider of that name in
 * Settings. Throws `authentication` when there is neither. Contacts nothing.
 */
export function resolveBackend(workspace: Workspace, backend: string, model: string): Model {
  const { core } = workspace;
  const env = environmentOf(workspace);
  const known = BACKENDS.get(backend);
  const keyVariable = known?.keyVariable;
  const apiKey = keyVariable && env[keyVariable]?.trim();
  const override = known && testAddress(env, backend);
  const baseUrl = override ?? known?.baseUrl;
  const tuning = { ...tuningFrom({ SIGNALBOX_RETRY_SECONDS: env.SIGNALBOX_RETRY_SECONDS }), retriesAfterOutput: false };
  const client = (endpoint: Endpoint): Model =>
    withoutSecrets(workspace, new ModelClient(core, endpoint, model, tuning));

  if (known && baseUrl && (apiKey || !keyVariable)) {
    return client({
      protocol: known.protocol,
      baseUrl,
      apiKey,
      keySource: keyVariable ?? 'the test server',
      models: [],
    });
  }
  // A test address rules out the saved provider: neither may its key go there, nor the test to the real endpoint.
  const provider =
    !override &&
    providerSettingsOf(core)
      .read()
      .providers.find(({ name }) => name === backend);
  if (provider) return client(endpointOf(core, provider));
  const fixes = [keyVariable && `set ${keyVariable}`, !override && `add a provider named "${backend}" in Settings`];
  throw new SignalboxError(
    'authentication',
    `The backend "${backend}" is not set up: ${fixes.filter(Boolean).join(', or ')}.`,
  );
}

function testAddress(env: Environment, backend: string): string | undefined {
  const name = `ARTIFACTIZE_${backend.toUpperCase()}_BASE_URL`;
  if (!env[name]) return undefined;
  const url = parseBaseUrl(env[name], name);
  if (!isLoopback(url))
    throw new SignalboxError('model-settings', `${name} is for tests, and must be a loopback address.`);
  return backend === 'anthropic' && !url.endsWith('/v1') ? `${url}/v1` : url;
}
