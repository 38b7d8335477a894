import { CancellationScope, defineSignal, setDefaultSignalHandler, setHandler } from '@temporalio/workflow';
import { type Event } from '../src/engine';
import { byteSize, isObject, isTooDeep, MAX_DEPTH, MiB, OVERDUE_SIGNAL, SIGNALS } from '../src/plan';
import { EVENTS, type History } from './history';

/** What comes from outside. It is plain JSON, so that a run can hand on what it has not dealt with. */
export type Letter = Extract<Event, { type: 'signal' | 'cancel' | 'overdue' }>;

/** Handlers only queue what they get, so that none can throw, and the engine takes one event at a time. */
export class Inbox {
  /** A cancel was asked of this very run, which Temporal requires before the run may close as cancelled. */
  cancelRequested = false;

  constructor(
    public letters: Letter[],
    history: History,
  ) {
    const post = (letter: Letter | undefined, payload?: unknown): void => {
      // Such a payload could be neither measured nor handed on. Without it, the signal is refused as malformed.
      const unusable = isTooDeep(payload, 2 * MAX_DEPTH);
      history.receive(EVENTS.signal, unusable ? MiB : byteSize(payload));
      if (letter) this.letters.push(unusable && letter.type === 'signal' ? { ...letter, payload: false } : letter);
    };
    for (const name of SIGNALS) {
      setHandler(defineSignal<[unknown]>(name), (payload) => post({ type: 'signal', name, payload }, payload));
    }
    setHandler(defineSignal<[unknown]>(OVERDUE_SIGNAL), (payload) => {
      const { seq, ticket } = isObject(payload) ? payload : {};
      post(typeof seq === 'number' && typeof ticket === 'number' ? { type: 'overdue', seq, ticket } : undefined);
    });
    setDefaultSignalHandler((_name, payload) => post(undefined, payload));
    CancellationScope.current().cancelRequested.catch(() => {
      this.cancelRequested = true;
      post({ type: 'cancel' });
    });
  }
}
