import { useMutation, useQuery, useQueryClient } from '@tanstack/react-query';
import { KeyRound, UserRound } from 'lucide-react';
import { useEffect, useState, type ReactNode } from 'react';
import type { Me } from '../wire';
import { ApiError, claimKey, get, post, withParams } from './api';
import { provided } from './context';
import { useParam } from './router';
import { FormDialog } from './ui/dialog';
import { Field } from './ui/field';
import { Empty, Loading, Trouble } from './ui/notice';

const [MeContext, useMe] = provided<Me>();
export { useMe };

async function identify(): Promise<Me> {
  const me = await get<Me>('/me');
  if (me.login === 'token') await claimKey();
  return me;
}

/** Shows its children only to someone who is signed in. */
export function Session({ children }: { children: ReactNode }): ReactNode {
  const { data: me, error } = useQuery({ queryKey: ['me'], queryFn: identify });
  if (me) return <MeContext value={me}>{children}</MeContext>;
  const login = error instanceof ApiError ? error.problem.login : undefined;
  return (
    <main className="door">
      {login === 'oidc' && <SignIn />}
      {login === 'token' && (
        <Empty icon={KeyRound} title="This page needs its link" level="h1">
          {error?.message}
        </Empty>
      )}
      {!login && (error ? <Trouble error={error} /> : <Loading />)}
    </main>
  );
}

function SignIn(): ReactNode {
  // The provider would sign someone straight back in who has just signed out.
  const signedOut = useParam('signed-out') !== undefined;
  useEffect(() => {
    if (!signedOut) location.replace(withParams('/auth/login', { next: location.pathname + location.search }));
  }, [signedOut]);
  if (!signedOut) return <Loading />;
  return (
    <Empty icon={KeyRound} title="You are signed out" level="h1">
      <a href="/auth/login">Sign in</a>
    </Empty>
  );
}

export function Account(): ReactNode {
  const me = useMe();
  const [open, setOpen] = useState(false);
  const Shown = me.login === 'token' ? NameDialog : LoginDialog;
  return (
    <>
      <button className="quiet account" aria-label={`You are ${me.actor}`} onClick={() => setOpen(true)}>
        <UserRound />
        <span>{me.actor}</span>
      </button>
      {open && <Shown onClose={() => setOpen(false)} />}
    </>
  );
}

function NameDialog({ onClose }: { onClose: () => void }): ReactNode {
  const me = useMe();
  const client = useQueryClient();
  const [actor, setActor] = useState(me.actor);
  const [roles, setRoles] = useState(me.roles.join(', '));
  const save = useMutation({
    async mutationFn() {
      await post('/auth/name', { actor, roles: roles.split(',').filter((role) => role.trim() !== '') });
      await client.invalidateQueries({ queryKey: ['me'] });
    },
    onSuccess: onClose,
  });
  return (
    <FormDialog title="Who are you?" verb="Save" action={save} onClose={onClose}>
      <Field label="Name" hint="Your decisions, and the sagas that you start, are recorded under it.">
        {(ids) => <input {...ids} required value={actor} onChange={({ target }) => setActor(target.value)} />}
      </Field>
      <Field label="Roles" optional hint="For gates that name a role. Put commas between them.">
        {(ids) => <input {...ids} value={roles} onChange={({ target }) => setRoles(target.value)} />}
      </Field>
    </FormDialog>
  );
}

function LoginDialog({ onClose }: { onClose: () => void }): ReactNode {
  const { actor, roles, operator } = useMe();
  const signOut = useMutation({
    mutationFn: () => post('/auth/logout'),
    onSuccess: () => location.assign('/?signed-out'),
  });
  return (
    <FormDialog title={actor} verb="Sign out" action={signOut} onClose={onClose}>
      <p>{roles.length > 0 ? `Your roles: ${roles.join(', ')}.` : 'Your login carries no roles.'}</p>
      <p>You may decide at the gates that admit you{operator && ', and start, recover and cancel sagas'}.</p>
    </FormDialog>
  );
}
