import { isObject, type Json, type JsonObject } from '../../../plan';
import { exact, parseJson, pretty } from '../json';

/** One property of an input schema, as the form shows it. The worker, not the form, holds the input to the schema. */
export type Control = { path: string[]; label: string; hint?: string; required: boolean; schema: JsonObject } & (
  | { kind: 'text' | 'paragraph' | 'number' | 'lines' | 'json' }
  | { kind: 'choice'; choices: Json[] }
  | { kind: 'group'; controls: Control[] }
);

/** What the person has typed, by `keyOf`. */
export type Draft = Record<string, string>;

const text = (value: Json | undefined): string | undefined => (typeof value === 'string' ? value : undefined);

export function keyOf({ path }: Control): string {
  return JSON.stringify(path);
}

function requiredOf({ required }: JsonObject): string[] {
  return Array.isArray(required) ? required.filter((name) => typeof name === 'string') : [];
}

export function controlsOf(parent: JsonObject, path: string[] = [], needed = true): Control[] {
  const names = requiredOf(parent);
  return Object.entries(isObject(parent.properties) ? parent.properties : {}).map(([name, given]): Control => {
    const schema = isObject(given) ? given : {};
    const required = needed && names.includes(name);
    const base = {
      path: [...path, name],
      label: text(schema.title) ?? name,
      hint: text(schema.description),
      required,
      schema,
    };
    if (Array.isArray(schema.enum)) return { ...base, kind: 'choice', choices: schema.enum };
    switch (schema.type) {
      case 'boolean':
        return { ...base, kind: 'choice', choices: [true, false] };
      case 'string':
        // A one-line control would drop the line breaks of a default.
        return {
          ...base,
          kind: schema.format === 'textarea' || text(schema.default)?.includes('\n') ? 'paragraph' : 'text',
        };
      case 'integer':
      case 'number':
        return { ...base, kind: 'number' };
      case 'array':
        return { ...base, kind: isObject(schema.items) && schema.items.type === 'string' ? 'lines' : 'json' };
      default: {
        const controls = schema.default === undefined ? controlsOf(schema, base.path, required) : [];
        return controls.length > 0 ? { ...base, kind: 'group', controls } : { ...base, kind: 'json' };
      }
    }
  });
}

/** What a control holds: what was typed, or else its default. */
export function textOf(control: Control, draft: Draft): string {
  const typed = draft[keyOf(control)];
  const fallback = control.schema.default;
  if (typed !== undefined || fallback === undefined) return typed ?? '';
  if (control.kind === 'lines' && Array.isArray(fallback)) return fallback.map(text).join('\n');
  return control.kind === 'text' || control.kind === 'paragraph' ? (text(fallback) ?? '') : pretty(fallback);
}

export function inputOf(controls: Control[], draft: Draft): JsonObject {
  return Object.fromEntries(
    controls.flatMap((control) => {
      const value = valueOf(control, draft);
      return value === undefined ? [] : [[control.path.at(-1), value]];
    }),
  ) as JsonObject;
}

function valueOf(control: Control, draft: Draft): Json | undefined {
  const typed = draft[keyOf(control)];
  const fallback = control.schema.default;
  if (control.kind === 'group') {
    const value = inputOf(control.controls, draft);
    const touched = Object.keys(draft).some((key) => key.startsWith(keyOf(control).slice(0, -1)) && draft[key]);
    // The defaults that the form shows are sent, unless they alone would make an incomplete object.
    const complete = Object.keys(value).length > 0 && requiredOf(control.schema).every((name) => name in value);
    return control.required || touched || complete ? value : undefined;
  }
  if (typed === undefined && fallback !== undefined) return fallback;
  // To leave out a field that was cleared would bring back the default that the person removed.
  const omitted = !typed && fallback === undefined;
  switch (control.kind) {
    case 'text':
    case 'paragraph':
      return omitted ? undefined : typed;
    case 'lines':
      return omitted && !control.required ? undefined : (typed ?? '').split('\n').filter((line) => line.trim() !== '');
    case 'number':
      return typed ? exact(Number(typed)) : undefined;
    case 'choice':
    case 'json':
      return typed ? parseJson(control.label, typed) : undefined;
  }
}
