import type { SagaState } from '../src/plan';
import { History } from './history';
import { Inbox, type Letter } from './inbox';
import { Desk } from './queries';
import { Shelf } from './shelf';

/** What one run of the workflow has from its first moment, before it has a saga to drive. */
export interface Run {
  history: History;
  shelf: Shelf;
  inbox: Inbox;
  desk: Desk;
}

export function openRun(standIn: SagaState, letters: Letter[] = []): Run {
  const history = new History();
  const shelf = new Shelf(history);
  return { history, shelf, inbox: new Inbox(letters, history), desk: new Desk(standIn, shelf) };
}
