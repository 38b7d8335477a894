import type { ReactNode } from 'react';
import type { Json } from '../../../plan';
import { Field } from '../ui/field';
import { pretty } from '../json';
import { keyOf, textOf, type Control, type Draft } from './schema';

interface ControlsProps {
  controls: Control[];
  draft: Draft;
  onChange: (draft: Draft) => void;
}

const HOW: Partial<Record<Control['kind'], string>> = { lines: 'One on each line.', json: 'As JSON.' };

export function Controls({ controls, draft, onChange }: ControlsProps): ReactNode {
  return controls.map((control) => {
    const key = keyOf(control);
    if (control.kind === 'group') {
      return (
        <fieldset key={key}>
          <legend>{control.label}</legend>
          {control.hint && <small>{control.hint}</small>}
          <Controls controls={control.controls} draft={draft} onChange={onChange} />
        </fieldset>
      );
    }
    const defaulted = control.schema.default !== undefined;
    const hint = [control.hint, HOW[control.kind]].filter(Boolean).join(' ');
    return (
      <Field key={key} label={control.label} hint={hint} optional={!control.required && !defaulted}>
        {(ids) => {
          const props = {
            ...ids,
            value: textOf(control, draft),
            onChange: ({ target }: { target: { value: string } }) => onChange({ ...draft, [key]: target.value }),
          };
          // These have no empty value of their own, so an empty one would quietly mean the default.
          const needed = control.required || defaulted;
          const { minimum, maximum, type } = control.schema;
          switch (control.kind) {
            case 'text':
              return <input {...props} required={control.required} />;
            case 'paragraph':
              return <textarea {...props} rows={4} required={control.required} />;
            case 'lines':
              return <textarea {...props} rows={3} />;
            case 'json':
              return <textarea {...props} rows={5} className="mono" spellCheck={false} required={needed} />;
            case 'number':
              return (
                <input
                  {...props}
                  type="number"
                  required={needed}
                  step={type === 'integer' ? 1 : 'any'}
                  min={typeof minimum === 'number' ? minimum : undefined}
                  max={typeof maximum === 'number' ? maximum : undefined}
                />
              );
            case 'choice':
              return (
                <select {...props} required={needed}>
                  {!defaulted && <option value="">Choose…</option>}
                  {control.choices.map((choice) => (
                    <option key={pretty(choice)} value={pretty(choice)}>
                      {nameOf(choice)}
                    </option>
                  ))}
                </select>
              );
          }
        }}
      </Field>
    );
  });
}

function nameOf(choice: Json): string {
  if (typeof choice === 'boolean') return choice ? 'Yes' : 'No';
  return typeof choice === 'string' ? choice : JSON.stringify(choice);
}
