import { useMutation, useQuery, type UseQueryResult } from '@tanstack/react-query';
import { FileX, Lock, Play } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { BlueprintListing } from '../../../plan';
import { ApiError, get, post, sagaPath } from '../api';
import { navigate, setParams, useParam, useTitle } from '../router';
import { Diagram } from '../run/diagram';
import { useMe } from '../session';
import { Field, TextField } from '../ui/field';
import { Empty, Loaded, Trouble } from '../ui/notice';
import { parseJson, pretty } from '../json';
import { Controls } from './controls';
import { controlsOf, inputOf, type Draft } from './schema';

/** To ask the workers costs a workflow, so the answer is kept. */
export function useBlueprints(staleTime: number): UseQueryResult<BlueprintListing[]> {
  const queryFn = (): Promise<BlueprintListing[]> => get('/blueprints');
  return useQuery({ queryKey: ['blueprints'], queryFn, staleTime, gcTime: Infinity });
}

const labelOf = ({ name, version }: BlueprintListing): string => (version === null ? name : `${name} ${version}`);

const newId = (name: string): string => `${name}-${crypto.randomUUID().slice(-12)}`;

export function StartPage(): ReactNode {
  useTitle('Start a saga');
  const query = useBlueprints(0);
  return (
    <>
      <div className="page-head">
        <h1>Start a saga</h1>
      </div>
      {useMe().operator ? (
        <Loaded query={query}>{(blueprints) => <Chooser blueprints={blueprints} />}</Loaded>
      ) : (
        <Empty icon={Lock} title="Only an operator may start a saga">
          Your login lacks that role.
        </Empty>
      )}
    </>
  );
}

function Chooser({ blueprints }: { blueprints: BlueprintListing[] }): ReactNode {
  const wanted = useParam('blueprint');
  const chosen = blueprints.find((each) => labelOf(each) === wanted) ?? blueprints[0];
  if (!chosen) {
    return (
      <Empty icon={FileX} title="No blueprints">
        The workers on this task queue serve none.
      </Empty>
    );
  }
  return (
    <>
      <div className="form">
        <Field label="Blueprint" hint={chosen.description}>
          {(ids) => (
            <select {...ids} value={labelOf(chosen)} onChange={({ target }) => setParams({ blueprint: target.value })}>
              {blueprints.map(labelOf).map((label) => (
                <option key={label}>{label}</option>
              ))}
            </select>
          )}
        </Field>
      </div>
      <Diagram outline={chosen.outline} />
      <StartForm key={labelOf(chosen)} blueprint={chosen} />
    </>
  );
}

function StartForm({ blueprint: { name, version, inputSchema } }: { blueprint: BlueprintListing }): ReactNode {
  const controls = controlsOf(inputSchema ?? {});
  const [draft, setDraft] = useState<Draft>({});
  const [json, setJson] = useState(controls.length > 0 ? undefined : '{}');
  // With an id of its own, a start that is sent again after a lost answer cannot make a second saga.
  const [madeId, setMadeId] = useState(() => newId(name));
  const [chosenId, setChosenId] = useState('');
  const id = chosenId.trim() || madeId;
  const start = useMutation({
    mutationFn() {
      const input = json === undefined ? inputOf(controls, draft) : parseJson('The input', json);
      return post('/api/sagas', { blueprint: name, version: version ?? undefined, id, input });
    },
    onSuccess: () => navigate(sagaPath(id)),
    onError(error) {
      // A start that a worker refused has used up its id.
      if (error instanceof ApiError && [404, 422].includes(error.status)) setMadeId(newId(name));
    },
  });
  const [trouble, setTrouble] = useState<Error | null>(null);
  function switchEditor(): void {
    try {
      setJson(json === undefined ? pretty(inputOf(controls, draft)) : undefined);
      setTrouble(null);
    } catch (thrown) {
      setTrouble(thrown as Error);
    }
  }

  return (
    <form
      className="form"
      onSubmit={(event) => {
        event.preventDefault();
        setTrouble(null);
        if (!start.isPending) start.mutate();
      }}
    >
      {json === undefined ? (
        <Controls controls={controls} draft={draft} onChange={setDraft} />
      ) : (
        <TextField label="Input" hint="As JSON." code value={json} onChange={setJson} />
      )}
      <Field label="Saga id" optional>
        {(ids) => (
          <input {...ids} placeholder={madeId} value={chosenId} onChange={({ target }) => setChosenId(target.value)} />
        )}
      </Field>
      <Trouble error={trouble ?? start.error} />
      <div className="buttons">
        <button className="primary" aria-disabled={start.isPending} aria-busy={start.isPending}>
          <Play /> Start
        </button>
        {controls.length > 0 && (
          <button type="button" className="quiet" onClick={switchEditor}>
            {json === undefined ? 'Edit as JSON' : 'Discard the JSON, and use the form'}
          </button>
        )}
      </div>
    </form>
  );
}
