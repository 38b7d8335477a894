import { useId, type ReactNode } from 'react';

interface FieldProps {
  label: string;
  hint?: ReactNode;
  optional?: boolean;
  /** Given the attributes that tie the control to its label and hint. */
  children: (ids: { id: string; 'aria-describedby'?: string }) => ReactNode;
}

export function Field({ label, hint, optional, children }: FieldProps): ReactNode {
  const id = useId();
  return (
    <div className="field">
      <div>
        <label htmlFor={id}>{label}</label> {optional && <small>optional</small>}
      </div>
      {children({ id, 'aria-describedby': hint ? `${id}-hint` : undefined })}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

interface TextFieldProps extends Omit<FieldProps, 'children'> {
  value: string;
  onChange: (value: string) => void;
  code?: boolean;
}

export function TextField({ value, onChange, code, ...field }: TextFieldProps): ReactNode {
  return (
    <Field {...field}>
      {(ids) => (
        <textarea
          {...ids}
          className={code ? 'mono' : undefined}
          rows={code ? 10 : 2}
          spellCheck={!code}
          required={!field.optional}
          value={value}
          onChange={({ target }) => onChange(target.value)}
        />
      )}
    </Field>
  );
}
