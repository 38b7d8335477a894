import type { calcPrice, Usage as Tokens } from '@pydantic/genai-prices';
import type { ChosenModel } from './models';

/** In dollars, by the list that the library ships. Null if the model is not on it. */
export function costOf({ listing }: ChosenModel, tokens: Tokens): number | null {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- slow to load, and a worker's start asks without waiting
  const library = require('@pydantic/genai-prices') as { calcPrice: typeof calcPrice };
  try {
    return library.calcPrice(tokens, listing.model, { providerId: listing.provider })?.total_price ?? null;
  } catch {
    // It refuses counts that do not add up, which some gateways report.
    return null;
  }
}

/** Why a cost cap cannot be kept with this model, if it cannot. */
export function unpriced(model: ChosenModel): string | undefined {
  if (costOf(model, { input_tokens: 1, output_tokens: 1 }) !== null) return undefined;
  return `the model "${model.name}" has no known price, so "max_cost_usd" cannot be kept. Use "max_tokens"`;
}
