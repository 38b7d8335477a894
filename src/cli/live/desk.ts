import type { Gate } from '../../plan';
import { note } from '../output';
import type { Session } from '../temporal';
import { gateCommands } from '../views/gate';
import { commands, gateWithCommands } from '../views/saga';
import { Interview, type Person } from './interview';
import type { Screen } from './screen';

/** Deals with each gate once as it opens: it asks the person if there is one, and else prints how to decide. */
export class Desk {
  /** The gates that have been seen. Each aborts when it closes. */
  private readonly open = new Map<string, AbortController>();
  private queue = Promise.resolve();

  constructor(
    private readonly session: Session,
    private readonly saga: string,
    private readonly screen: Screen,
    private readonly person?: Person,
  ) {}

  update(gates: Gate[]): void {
    const ids = new Set(gates.map((gate) => gate.gate_id));
    for (const [id, controller] of this.open) {
      if (ids.has(id)) continue;
      controller.abort();
      this.open.delete(id);
    }
    for (const gate of gates.filter(({ gate_id }) => !this.open.has(gate_id))) {
      const controller = new AbortController();
      this.open.set(gate.gate_id, controller);
      const { person } = this;
      if (person) this.queue = this.queue.then(() => this.interview(gate, person, controller.signal));
      else note(gateWithCommands(this.saga, gate, this.session.suggest));
    }
  }

  async close(): Promise<void> {
    this.update([]);
    await this.queue;
  }

  private async interview(gate: Gate, person: Person, closed: AbortSignal): Promise<void> {
    if (closed.aborted) return;
    const { sagas, suggest } = this.session;
    const decided = await this.screen.hold(() => new Interview(sagas, this.saga, gate, person, closed).hold());
    const waits = !decided || gate.approvals.length + 1 < gate.min_approvals;
    if (waits && this.open.has(gate.gate_id)) note(commands(gateCommands(this.saga, gate, suggest)));
  }
}
