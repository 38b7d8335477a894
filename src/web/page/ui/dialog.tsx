import { X } from 'lucide-react';
import { useId, useLayoutEffect, useRef, type ReactNode } from 'react';
import { Notice, Trouble } from './notice';

interface DialogProps {
  title: ReactNode;
  onClose: () => void;
  children: ReactNode;
}

/** A modal dialog. A drawer holds nothing that a person typed, so a click beside it closes it. */
export function Dialog({ title, drawer, onClose, children }: DialogProps & { drawer?: boolean }): ReactNode {
  const ref = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    // To close it before it is removed gives the focus back to what opened it.
    return () => dialog?.close();
  }, []);
  return (
    <dialog
      ref={ref}
      className={drawer ? 'drawer' : 'modal'}
      aria-labelledby={heading}
      onClose={({ target }) => target === ref.current && onClose()}
      onMouseDown={({ target }) => drawer && target === ref.current && onClose()}
    >
      <header>
        <h2 id={heading}>{title}</h2>
        <button type="button" className="quiet" aria-label="Close" onClick={onClose}>
          <X />
        </button>
      </header>
      {children}
    </dialog>
  );
}

interface FormDialogProps extends DialogProps {
  verb: string;
  danger?: boolean;
  /** Why the form cannot be sent, or `true` while that is not yet known. */
  blocked?: string | boolean;
  action: { mutate: () => void; isPending: boolean; error: Error | null };
}

export function FormDialog({ verb, danger, blocked, action, children, ...dialog }: FormDialogProps): ReactNode {
  const disabled = action.isPending || !!blocked;
  const cause = action.isPending || typeof blocked !== 'string' ? undefined : blocked;
  return (
    <Dialog {...dialog}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          if (!disabled) action.mutate();
        }}
      >
        <div className="dialog-body">{children}</div>
        <footer>
          {cause === undefined ? <Trouble error={action.error} /> : <Notice tone="waiting">{cause}</Notice>}
          <button type="button" onClick={dialog.onClose}>
            Back
          </button>
          <button className={danger ? 'danger' : 'primary'} aria-disabled={disabled} aria-busy={action.isPending}>
            {verb}
          </button>
        </footer>
      </form>
    </Dialog>
  );
}
