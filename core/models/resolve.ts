import type { Core, Environment, Workspace } from '../core.ts';
import { SignalboxError } from '../pure/errors.ts';
import { keysOf } from '../settings/keys.ts';
import { type Provider, providerSettingsOf } from '../settings/providers.ts';
import { environmentOf } from '../workspace/environment.ts';
import { ModelClient } from './client.ts';
import { type Endpoint, isLoopback, parseBaseUrl, type Protocol } from './endpoint.ts';
import type { Model } from './model.ts';
import { PRESETS } from './presets.ts';
import { EVAL_TUNING, tuningFrom } from './tuning.ts';

/** A model id and who serves it: a provider in Settings, or with none the endpoint that the environment names. */
interface Choice {
  id: string;
  provider?: Provider;
}

/**
 * The model for a session, rubric or judge. `<provider>:<model>` names a provider in Settings. Any other id, or none,
 * goes to the `ARCHMAX_*` endpoint when there is one, else to the provider that lists it, else to the default one.
 * Throws `no-model` when nothing is set up. Contacts nothing. Keep the result for a whole turn: it caches its work.
 */
export function resolveModel(workspace: Workspace, id?: string): Model {
  const { core } = workspace;
  const env = environmentOf(workspace);
  const choice = chooseModel(core, env, id);
  if (!choice) throw noModel(workspace, env);
  const endpoint = choice.provider ? endpointOf(core, choice.provider) : environmentEndpoint(env);
  return new ModelClient(core, endpoint, choice.id, tuningFrom(env));
}

/** Whether `resolveModel` has a model to give. */
export function hasModel(workspace: Workspace, id?: string): boolean {
  return chooseModel(workspace.core, environmentOf(workspace), id) !== undefined;
}

export function chooseModel(core: Core, env: Environment, requested?: string): Choice | undefined {
  const id = requested || env.ARCHMAX_MODEL?.trim();
  const { providers, defaultProvider } = providerSettingsOf(core).read();
  const named = providers.find(({ name }) => id?.startsWith(`${name}:`));
  if (named && id) return { provider: named, id: id.slice(named.name.length + 1) || named.model };
  if (env.ARCHMAX_API_BASE_URL?.trim()) return id ? { id } : undefined;

  const usual = providers.find(({ name }) => name === defaultProvider) ?? providers[0];
  if (!usual) return undefined;
  const lists = ({ model, models }: Provider): boolean => model === id || models.some((known) => known.id === id);
  return { provider: [usual, ...providers].find(lists) ?? usual, id: id || usual.model };
}

function noModel(workspace: Workspace, env: Environment): SignalboxError {
  if (env.ARCHMAX_API_BASE_URL?.trim()) {
    return new SignalboxError('no-model', 'No model is named. Set ARCHMAX_MODEL, or settings.model in the workflow.');
  }
  const dotEnv = workspace.trusted ? '.env' : '.env, which is read once you trust this folder';
  return new SignalboxError(
    'no-model',
    `No model is set up. Add a provider in Settings or with "signalbox models add", or set ARCHMAX_API_BASE_URL, ARCHMAX_API_KEY and ARCHMAX_MODEL in the environment or in ${dotEnv}.`,
  );
}

export function environmentEndpoint(env: Environment): Endpoint {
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
  const client = (endpoint: Endpoint): Model => new ModelClient(core, endpoint, model, EVAL_TUNING);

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
