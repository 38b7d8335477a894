import type { LanguageModelV2, LanguageModelV3, LanguageModelV4 } from '@ai-sdk/provider';
import { likelySecrets, partsOfAddress } from '../secrets';

/** A language model of the AI SDK, version 5, 6 or 7. */
export type Model = LanguageModelV2 | LanguageModelV3 | LanguageModelV4;

export interface ChosenModel {
  /** As the blueprint or `SAGALOOP_MODEL` wrote it. */
  name: string;
  /** How the price list knows it. */
  listing: { provider: string; model: string };
  /** The variable that holds its key. */
  keyVariable?: string;
  load(): Promise<Model>;
}

interface Endpoint {
  apiKey?: string;
  baseURL: string;
  fetch: typeof fetch;
}

interface Provider {
  key: string;
  url: string;
  /** Without one, the address must be set, and the key need not be. */
  defaultUrl?: string;
  create(model: string, endpoint: Endpoint): Promise<Model>;
}

const OPENAI = { key: 'OPENAI_API_KEY', url: 'OPENAI_BASE_URL', defaultUrl: 'https://api.openai.com/v1' };

const PROVIDERS = new Map(
  Object.entries<Provider>({
    anthropic: {
      key: 'ANTHROPIC_API_KEY',
      url: 'ANTHROPIC_BASE_URL',
      defaultUrl: 'https://api.anthropic.com',
      async create(model, endpoint) {
        // Anthropic's own clients read this variable without the version, and the AI SDK reads it with.
        const baseURL = endpoint.baseURL.replace(/(\/v1)?\/*$/, '/v1');
        return (await import('@ai-sdk/anthropic')).createAnthropic({ ...endpoint, baseURL })(model);
      },
    },
    openai: {
      ...OPENAI,
      create: async (model, endpoint) => (await import('@ai-sdk/openai')).createOpenAI(endpoint).chat(model),
    },
    'openai-responses': {
      ...OPENAI,
      create: async (model, endpoint) => (await import('@ai-sdk/openai')).createOpenAI(endpoint).responses(model),
    },
    local: {
      key: 'SAGALOOP_LOCAL_API_KEY',
      url: 'SAGALOOP_LOCAL_BASE_URL',
      async create(model, endpoint) {
        const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible');
        return createOpenAICompatible({ ...endpoint, name: 'local', supportsStructuredOutputs: true })(model);
      },
    },
  }),
);

/** An empty variable counts as unset: compose files pass on unset ones that way. */
function variable(name: string): string | undefined {
  return process.env[name]?.trim() || undefined;
}

/** Loads no library. If this worker cannot call the model, says what it lacks. */
export function chooseModel(
  asked: string | undefined,
  given: Record<string, Model>,
): ChosenModel | { lacking: string } {
  const name = asked ?? variable('SAGALOOP_MODEL');
  if (name === undefined) return { lacking: 'a model: give the step a "model", or set SAGALOOP_MODEL' };
  const own = Object.hasOwn(given, name) ? given[name] : undefined;
  if (own) {
    const listing = { provider: own.provider.replace(/\..*/, ''), model: own.modelId };
    return { name, listing, load: () => Promise.resolve(own) };
  }

  const [, prefix = '', model = ''] = /^([^/]+)\/(.+)$/.exec(name) ?? [];
  const provider = PROVIDERS.get(prefix);
  if (!provider) {
    const known = [...[...PROVIDERS.keys()].map((each) => `${each}/NAME`), ...Object.keys(given)];
    return { lacking: `the model "${name}", which is none of ${known.join(', ')}` };
  }
  const apiKey = variable(provider.key);
  const baseURL = variable(provider.url) ?? provider.defaultUrl;
  if (provider.defaultUrl && !apiKey) return { lacking: `${provider.key}, for the model "${name}"` };
  if (!baseURL || !/^https?:\/\//i.test(baseURL) || !URL.canParse(baseURL)) {
    return { lacking: `an http or https address in ${provider.url}, for the model "${name}"` };
  }
  return {
    name,
    listing: { provider: prefix.replace('-responses', ''), model },
    keyVariable: provider.key,
    load: async () => provider.create(model, { apiKey, baseURL, fetch: (await import('../http')).patientFetch }),
  };
}

/** What must be hidden in any text, and what also in a provider's errors. */
export function providerSecrets(): { anywhere: string[]; inErrors: string[] } {
  const keys = [...PROVIDERS.values()].flatMap(({ key }) => variable(key) ?? []);
  const urls = [...PROVIDERS.values()].flatMap(({ url }) => variable(url) ?? []);
  return { anywhere: likelySecrets([...keys, ...urls]), inErrors: [...keys, ...urls.flatMap(partsOfAddress)] };
}
