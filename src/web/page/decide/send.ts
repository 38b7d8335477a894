import { useMutation, useQueryClient, type UseMutationResult } from '@tanstack/react-query';
import { post, sagaPath } from '../api';
import { useRun } from '../run/data';

/** Sends a request to the saga, and closes its dialog once the saga has accepted it. */
export function useSend(
  verb: string,
  body: () => object,
  onClose: () => void,
): UseMutationResult<unknown, Error, void> {
  const { id } = useRun().state;
  const client = useQueryClient();
  return useMutation({
    mutationFn: () => post(`/api${sagaPath(id)}/${verb}`, body()),
    onSuccess: onClose,
    onSettled() {
      for (const queryKey of [['head', id], ['gates']]) void client.invalidateQueries({ queryKey });
    },
  });
}
