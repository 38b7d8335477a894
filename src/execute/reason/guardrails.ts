import type { Guardrail, Json } from '../../plan';
import type { ToolCall } from './conversation';

/** The first guardrail that denies a call. */
export function denying(guardrails: Guardrail[], call: ToolCall): Guardrail | undefined {
  const texts = [JSON.stringify(call.arguments), ...textsIn(call.arguments)].map(plain);
  return guardrails.find(
    ({ deny, argsContain = [] }) =>
      (deny === call.name || deny === '*') &&
      (argsContain.length === 0 || argsContain.some((part) => texts.some((text) => text.includes(plain(part))))),
  );
}

/** A list is also read as the command line that it may be. */
function textsIn(value: Json): string[] {
  if (typeof value !== 'object' || value === null) return [String(value)];
  const texts = Object.values(value).flatMap(textsIn);
  return Array.isArray(value) ? [texts.join(' ')] : texts;
}

function plain(text: string): string {
  return text.toLowerCase().replace(/\s+/g, ' ');
}
