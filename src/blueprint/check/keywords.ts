import { isObject, type Json } from '../../plan';

export const TYPES = ['string', 'number', 'integer', 'boolean', 'array', 'object', 'null'];

const isNames = (value: Json): boolean => Array.isArray(value) && value.every((name) => typeof name === 'string');

export const PLAIN_KINDS = {
  number: { words: 'a number', fits: (value: Json) => typeof value === 'number' },
  positive: { words: 'a number above 0', fits: (value: Json) => typeof value === 'number' && value > 0 },
  count: { words: 'a whole number from 0', fits: (value: Json) => Number.isInteger(value) && Number(value) >= 0 },
  flag: { words: 'true or false', fits: (value: Json) => typeof value === 'boolean' },
  text: { words: 'text', fits: (value: Json) => typeof value === 'string' },
  choices: { words: 'a list of values', fits: (value: Json) => Array.isArray(value) && value.length > 0 },
  names: { words: 'a list of names, beside "properties"', fits: isNames },
  namesByName: {
    words: 'a map of names to lists of names',
    fits: (value: Json) => isObject(value) && Object.values(value).every(isNames),
  },
};

type Kind = keyof typeof PLAIN_KINDS | 'any' | 'refused' | 'schema' | 'schemas' | 'named' | 'type' | 'pattern';

const BY_KIND: Record<Kind, string> = {
  type: 'type',
  pattern: 'pattern',
  schema:
    'items additionalItems contains additionalProperties propertyNames unevaluatedItems unevaluatedProperties not if then else',
  schemas: 'allOf anyOf oneOf prefixItems',
  named: 'properties patternProperties dependentSchemas dependencies $defs definitions',
  number: 'minimum maximum exclusiveMinimum exclusiveMaximum',
  positive: 'multipleOf',
  count: 'minLength maxLength minItems maxItems minContains maxContains minProperties maxProperties',
  flag: 'uniqueItems nullable',
  text: '$ref $id $anchor format',
  choices: 'enum',
  names: 'required',
  namesByName: 'dependentRequired',
  any: 'const default title description examples example deprecated readOnly writeOnly $comment',
  // With `$async` the validator returns a promise, which would pass every value.
  refused: '$async $dynamicRef $recursiveRef',
};

/** What each keyword of JSON Schema takes. */
export const KEYWORDS = new Map(
  Object.entries(BY_KIND).flatMap(([kind, names]) => names.split(' ').map((name) => [name, kind as Kind] as const)),
);

/** Keywords whose faults only the validator finds in full. */
export const INTRICATE = ['$ref', '$id', '$anchor', 'nullable', 'dependencies'];
