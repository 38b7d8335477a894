import { Check, Copy } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { isObject, type Json } from '../../../plan';
import { number } from '../format';
import { compact, pretty } from '../json';
import { Text } from './text';

const SHOWN_AT_FIRST = 20_000;
const MAX_FIELDS = 50;
// eslint-disable-next-line no-control-regex -- these are a terminal's colour codes
const COLOURS = /\x1b\[[\d;]*m/g;

interface ValueProps {
  label: string;
  value: Json;
  /** It may hold a terminal's output, which reads better without its colour codes. */
  terminal?: boolean;
}

/** A labelled value. An object is shown field by field, so that a text of many lines reads as one. */
export function Value({ label, value, terminal }: ValueProps): ReactNode {
  const fields = isObject(value) ? Object.entries(value) : [];
  const text = typeof value === 'string' ? value : pretty(value);
  return (
    <div className="value" role="group" aria-label={label}>
      <div className="value-label">
        {label}
        <CopyButton label={label} text={text} />
      </div>
      {fields.length === 0 || fields.length > MAX_FIELDS ? (
        <Long text={text} />
      ) : (
        <dl>
          {fields.map(([name, field]) => {
            const lines = typeof field === 'string' && field.includes('\n');
            return (
              <div key={name}>
                <dt>
                  <Text>{name}</Text>
                </dt>
                <dd className={lines ? 'lines' : undefined}>
                  <Long text={lines ? (terminal ? field.replace(COLOURS, '') : field) : compact(field)} />
                </dd>
              </div>
            );
          })}
        </dl>
      )}
    </div>
  );
}

function Long({ text }: { text: string }): ReactNode {
  const [whole, setWhole] = useState(false);
  const hidden = whole ? 0 : text.length - SHOWN_AT_FIRST;
  return (
    <pre>
      <Text>{whole ? text : text.slice(0, SHOWN_AT_FIRST)}</Text>
      {hidden > 0 && (
        <button type="button" onClick={() => setWhole(true)}>
          Show {number(hidden)} more characters
        </button>
      )}
    </pre>
  );
}

export function CopyButton({ label, text }: { label: string; text: string }): ReactNode {
  const [copied, setCopied] = useState(false);
  async function copy(): Promise<void> {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  }
  return (
    <button type="button" className="quiet small" aria-label={`Copy: ${label}`} onClick={() => void copy()}>
      {copied ? <Check /> : <Copy />}
    </button>
  );
}
