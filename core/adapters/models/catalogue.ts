import type { Api, Model } from '@earendil-works/pi-ai';
import type { Prices } from '#core/workspace/settings/endpoint.ts';

/** What its vendor has published about a model. */
export interface PublishedFacts {
  contextTokens: number;
  /** Each holds for prompts longer than its `aboveTokens`, in rising order. Empty when no price is published. */
  priceTiers: (Prices & { aboveTokens: number })[];
  /** In one request. Absent when the model reads only text. */
  maxImages?: number;
}

/** What every vendor in the catalogue takes. */
export const USUAL_MAX_IMAGES = 100;

type Listing = () => Promise<Record<string, Model<Api>>>;

const anthropic: Listing = async () =>
  (await import('@earendil-works/pi-ai/providers/anthropic.models')).ANTHROPIC_MODELS;
const openai: Listing = async () => (await import('@earendil-works/pi-ai/providers/openai.models')).OPENAI_MODELS;
const google: Listing = async () => (await import('@earendil-works/pi-ai/providers/google.models')).GOOGLE_MODELS;

/** Only the package's data is bundled, and each vendor's is loaded when it is first asked for. */
const BY_HOST = new Map<string, Listing>([
  ['api.anthropic.com', anthropic],
  ['api.openai.com', openai],
  ['generativelanguage.googleapis.com', google],
  ['openrouter.ai', async () => (await import('@earendil-works/pi-ai/providers/openrouter.models')).OPENROUTER_MODELS],
  ['api.mistral.ai', async () => (await import('@earendil-works/pi-ai/providers/mistral.models')).MISTRAL_MODELS],
  ['api.groq.com', async () => (await import('@earendil-works/pi-ai/providers/groq.models')).GROQ_MODELS],
  ['api.deepseek.com', async () => (await import('@earendil-works/pi-ai/providers/deepseek.models')).DEEPSEEK_MODELS],
  ['api.x.ai', async () => (await import('@earendil-works/pi-ai/providers/xai.models')).XAI_MODELS],
]);

/** Only their vendors serve these, so any other address is a gateway in front of one. */
const BY_NAME: [RegExp, Listing][] = [
  [/^claude-/, anthropic],
  [/^(gpt-\d|o\d)/, openai],
  [/^gemini-/, google],
];

export function isClaude(id: string): boolean {
  return /claude|anthropic/i.test(id);
}

/** Whether a provider that was asked for one id and answered with another gave a snapshot of that same model. */
export function isSameModel(asked: string, answered: string): boolean {
  return asked === answered || asked.replace(/-latest$/, '') === undated(answered);
}

/** A model's id without the date of its snapshot, as in `gpt-5-2025-08-07` or `claude-haiku-4-5-20251001`. */
function undated(id: string): string {
  return id.replace(/[-@](\d{4}-?\d\d-?\d\d|\d\d-\d{2,4}|\d{3,4}|latest)$/, '');
}

/** Looks a model up in the catalogue that ships with the app. Contacts nothing. */
export async function publishedFacts(baseUrl: string, id: string): Promise<PublishedFacts | undefined> {
  const listing = BY_HOST.get(new URL(baseUrl).hostname) ?? BY_NAME.find(([name]) => name.test(id))?.[1];
  const models = Object.values((await listing?.()) ?? {});
  const model = models.find((each) => each.id === id) ?? models.find((each) => each.id === undated(id));
  if (!model) return undefined;

  const { cost, contextWindow, input, inputLimits } = model;
  // The catalogue writes 0 for a price that it does not know, or that does not apply.
  const tiers = cost.input > 0 || id.endsWith(':free') ? [{ ...cost, inputTokensAbove: 0 }, ...(cost.tiers ?? [])] : [];
  return {
    contextTokens: contextWindow,
    priceTiers: tiers.map((tier) => ({
      aboveTokens: tier.inputTokensAbove,
      input: tier.input,
      output: tier.output,
      cacheRead: tier.cacheRead || undefined,
      cacheWrite: tier.cacheWrite || undefined,
    })),
    maxImages: input.includes('image') ? (inputLimits?.images?.maxPerRequest ?? USUAL_MAX_IMAGES) : undefined,
  };
}
