const FORMS = {
  timestamp: {
    pattern: /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,3}0{0,6})?(Z|[+-]\d\d:\d\d)$/,
    wanted: 'a time such as "2030-01-31T09:00:00Z", with its offset, and no finer than milliseconds',
  },
  duration: {
    pattern: /^[+-]?(\d{1,12}(\.\d{1,3})?[hms]|\d{1,15}ms){1,4}$/,
    wanted: 'a duration such as "1h30m" or "250ms", no finer than milliseconds',
  },
};

/** The library would drop nanoseconds silently, and read a time with no offset in the worker's own zone. */
export function checkTimeText(kind: keyof typeof FORMS, text: string): void {
  if (!FORMS[kind].pattern.test(text)) throw new Error(`expected ${FORMS[kind].wanted}`);
}
