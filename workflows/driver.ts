import { CancellationScope, condition, isCancellation, sleep, startChild, uuid4 } from '@temporalio/workflow';
import { nextWake, refuse, schemaForEdit, transition, type Command, type Event, type Saga } from '../src/engine';
import { byteSize, type Notice } from '../src/plan';
import { local } from './activities';
import type { Baggage } from './carry';
import { Dispatcher, type Landing } from './dispatcher';
import { EVENTS } from './history';
import type { Letter } from './inbox';
import { Listing, report } from './listing';
import type { Run } from './run';
import { sagaloopNotice } from './support';

type Stop = 'ended' | 'due';

/** Feeds the engine what happens, and does what it commands. */
export class Driver {
  private readonly dispatcher: Dispatcher;
  private readonly listing: Listing;
  /** What has come of this run's own commands, in the order that it came. */
  private readonly news: (() => void)[] = [];
  /** Seals, reads and notices that are under way. */
  private errands = 0;
  private listening = false;
  private stop?: Stop;
  private pageWanted?: number;
  private alarm = Infinity;
  /** Holds the timer that brings on the next workflow task. */
  private flushing?: CancellationScope;
  /**
   * The saga's clock. After a local activity it moves by the time that the activity reports, since on replay the SDK's
   * clock may by then have moved further than it did at first.
   */
  private now: number;

  constructor(
    readonly saga: Saga,
    readonly baggage: Baggage,
    private readonly run: Run,
  ) {
    const { history, shelf, desk } = run;
    const { settings, backlog } = baggage;
    const land = (landing: Landing): void => this.hear(() => this.land(landing));
    this.dispatcher = new Dispatcher(saga, settings, backlog, { history, shelf, land });
    this.listing = new Listing(settings, history);
    this.now = Math.max(saga.now, Date.now());
    history.begin(settings.continueAfterEvents);
    shelf.pages = baggage.pages;
    desk.saga = saga;
  }

  /** Goes on until the saga has ended, or this run's history is long enough and nothing is under way. */
  async drive(): Promise<Stop> {
    const { letters } = this.run.inbox;
    for (;;) {
      const letter = letters.shift();
      if (letter) await this.read(letter);
      this.stop = undefined;
      this.work();
      if (letters.length === 0) await condition(() => letters.length > 0 || this.stop !== undefined);
      this.listening = false;
      const stop = this.stop as Stop | undefined;
      if (stop && letters.length === 0) return stop;
    }
  }

  /** Deals with all the news, unless a letter waits. */
  private work(): void {
    const { inbox, history } = this.run;
    this.listening = false;
    do {
      if (inbox.letters.length > 0) return;
      this.news.shift()?.();
      if (this.news.length === 0 && this.isIdle()) {
        if (this.saga.state.phase === 'ended' && this.baggage.notices.length === 0) this.stop = 'ended';
        else if (history.isDue()) this.stop = 'due';
        if (this.stop) return this.stopFlushing();
      }
      this.act();
    } while (this.news.length > 0);
    this.listening = true;
  }

  /** News is dealt with at once if it can be, since to wake `drive` for each step would be slow. */
  private hear(news: () => void): void {
    this.news.push(news);
    if (this.listening) this.work();
  }

  apply(event: Event): void {
    for (const command of transition(this.saga, event, this.now)) this.obey(command);
    this.listing.update(this.saga);
  }

  private isIdle(): boolean {
    return this.errands === 0 && this.dispatcher.isIdle();
  }

  private syncClock(atLeast = 0): void {
    this.now = Math.max(this.now, Date.now(), atLeast);
  }

  private async read(letter: Letter): Promise<void> {
    const { saga } = this;
    this.syncClock();
    if (letter.type !== 'signal') return this.apply(letter);
    if (saga.state.phase === 'ended') return refuse(saga, letter, 'the saga has ended');
    const edit = letter.name === 'approve' ? schemaForEdit(saga, letter.payload) : undefined;
    const error = edit && (await local('sagaloop.check', edit.output, edit.schema));
    this.apply({ ...letter, outputProblem: error?.message });
  }

  private land(landing: Landing): void {
    const { task, ticket } = landing.command;
    if (landing.ms === undefined) this.syncClock();
    else this.now = Math.max(this.now, (this.saga.state.efforts[task.seq]?.since ?? 0) + landing.ms);
    const outcome = this.dispatcher.receive(landing);
    if (outcome) this.apply({ type: 'outcome', seq: task.seq, ticket, outcome });
  }

  private obey(command: Command): void {
    switch (command.type) {
      case 'run':
        return this.dispatcher.add(command);
      case 'withdraw':
        for (const { task, ticket } of this.dispatcher.withdraw(command.interrupt)) {
          this.hear(() => this.apply({ type: 'outcome', seq: task.seq, ticket, outcome: { kind: 'unstarted' } }));
        }
        return;
      case 'abandon':
        return this.dispatcher.abandon(command.ticket);
      case 'seal':
        return this.errand(this.run.shelf.put(command.page, command.rows));
      case 'read':
        this.pageWanted = command.page;
        return;
      case 'notify':
        report(command.notice);
        if (this.baggage.settings.notify) this.baggage.notices.push(command.notice);
    }
  }

  /** Starts all that there is room for. */
  private act(): void {
    const { history, shelf } = this.run;
    const { notices } = this.baggage;
    this.setAlarm();
    if (history.isFull()) return;
    while (notices[0] && history.fitsTask(byteSize(notices[0])) && !history.isFull()) {
      this.errand(this.notify(notices[0]));
      notices.shift();
    }
    if (shelf.isBehind()) return;
    if (this.pageWanted !== undefined) this.fetchPage(this.pageWanted);
    if (this.dispatcher.dispatch() || notices.length > 0) this.flush();
    else this.stopFlushing();
  }

  private errand<T>(work: Promise<T>, then?: (result: T) => void): void {
    this.errands += 1;
    void work.then((result) =>
      this.hear(() => {
        this.errands -= 1;
        this.syncClock();
        then?.(result);
      }),
    );
  }

  private fetchPage(page: number): void {
    const { shelf } = this.run;
    this.pageWanted = undefined;
    this.errand(shelf.take(page), (rows) => {
      this.errand(shelf.release(shelf.drop(page)));
      this.apply({ type: 'page', rows });
    });
  }

  private async notify(notice: Notice): Promise<void> {
    const answered = this.run.history.send(EVENTS.child, byteSize(notice));
    const workflowId = `sagaloop-notice-${uuid4()}`;
    await startChild(sagaloopNotice, { workflowId, parentClosePolicy: 'ABANDON', args: [notice] }).then(
      answered,
      answered,
    );
  }

  /** An alarm that is no longer needed is left to ring, which costs less than to cancel it. */
  private setAlarm(): void {
    const at = nextWake(this.saga) ?? Infinity;
    if (at >= this.alarm) return;
    this.alarm = at;
    this.after(sleep(Math.max(1, Math.ceil(at - this.now))), () => {
      if (this.alarm === at) this.alarm = Infinity;
      this.syncClock(at);
      this.apply({ type: 'tick' });
    });
  }

  /** Makes sure that another workflow task comes, however long the activities that are out may take. */
  private flush(): void {
    if (this.flushing) return;
    const scope = (this.flushing = new CancellationScope());
    this.after(
      scope.run(() => sleep(1)),
      () => {
        if (this.flushing === scope) this.flushing = undefined;
      },
    );
  }

  /** The server may fire it a second late. If that is during the last workflow task, all of that task is done again. */
  private stopFlushing(): void {
    this.flushing?.cancel();
    this.flushing = undefined;
  }

  private after(timer: Promise<void>, then: () => void): void {
    const answered = this.run.history.send(EVENTS.timer);
    timer.then(
      () => {
        answered();
        this.hear(then);
      },
      (thrown: unknown) => {
        if (!isCancellation(thrown)) throw thrown;
      },
    );
  }
}
