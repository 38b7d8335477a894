import { clip, LIMITS, type Agent, type Entry, type Json, type JsonObject } from '../../plan';

export const SUBMIT = 'submit_output';
export const ASK_HUMAN = 'ask_human';

/** The content of a `model` entry. `provider` is what the provider needs back, such as the signature of its reasoning. */
export type Part = ({ type: 'text' | 'reasoning'; text: string } | ToolCall) & {
  provider?: Record<string, JsonObject>;
};

export type ToolCall = {
  type: 'call';
  id: string;
  name: string;
  /** The model's own text, if that was not JSON. */
  arguments: Json;
};

export type ToolEntry = Entry & { role: 'tool' };
type Result = Entry & { role: 'tool' | 'answer' };

export function isSubmit(name: string): boolean {
  return name === SUBMIT || name === '_submit';
}

/** The tools that do work, as against those that steer the conversation. */
export function workingTools({ tools }: Agent): string[] {
  return tools.filter((name) => name !== ASK_HUMAN && !isSubmit(name));
}

export function partsOf({ content }: Entry & { role: 'model' }): Part[] {
  return content as Part[];
}

export function textOf(parts: Part[]): string {
  return parts
    .map((part) => (part.type === 'text' ? part.text : ''))
    .join('')
    .trim();
}

/** In the order in which they are answered. A submission is last, so that it drops no work that was asked for with it. */
function callsOf(parts: Part[]): ToolCall[] {
  const calls = parts.filter((part) => part.type === 'call');
  return calls.sort((a, b) => Number(isSubmit(a.name)) - Number(isSubmit(b.name)));
}

/** Every call so far, with its result once it has one. They are paired by place, because some servers repeat ids. */
export function exchangesOf(entries: Entry[]): { call: ToolCall; result?: Result }[] {
  const results = entries.filter(isResult);
  return entries
    .flatMap((entry) => (entry.role === 'model' ? callsOf(partsOf(entry)) : []))
    .map((call, index) => ({ call, result: results[index] }));
}

export function nextCall(entries: Entry[]): ToolCall | undefined {
  return exchangesOf(entries).find(({ result }) => !result)?.call;
}

/** The results of the calls in the model's latest reply. */
export function latestResults(entries: Entry[]): Result[] {
  return entries.slice(entries.findLastIndex(({ role }) => role === 'model')).filter(isResult);
}

function isResult(entry: Entry): entry is Result {
  return entry.role === 'tool' || entry.role === 'answer';
}

/** The arguments are here only for the row's record. The model's entry holds them whole. */
export function resultEntry(call: ToolCall, result: string, more: Pick<ToolEntry, 'failed' | 'data'>): ToolEntry {
  const text = JSON.stringify(call.arguments);
  const shown = text.length > LIMITS.messageLength ? clip(text, LIMITS.messageLength) : call.arguments;
  return { role: 'tool', id: call.id, name: call.name, arguments: shown, result, ...more };
}
