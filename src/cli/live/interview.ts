import type { SagaClient } from '../../client';
import { messageOf, type Gate, type Json } from '../../plan';
import { jsonText } from '../output';
import { styled } from '../text';
import { gateText, verbsOf, type Verb } from '../views/gate';
import { editText } from './editor';
import { ask, present, say } from './prompt';

type Choice = Verb | 'edit' | 'later';

const KEYS: Record<Choice, [key: string, label: string]> = {
  approve: ['a', '[a]pprove'],
  edit: ['e', '[e]dit and approve'],
  revise: ['v', 're[v]ise'],
  answer: ['n', 'a[n]swer'],
  reject: ['r', '[r]eject'],
  later: ['l', '[l]ater'],
};

export interface Person {
  actor: string;
  roles?: string[];
}

/** Asks a person at the terminal to decide on one gate. */
export class Interview {
  /** Kept between tries, so that an edit that is refused is not lost. */
  private draft: string;

  /** `signal` aborts when the gate closes. */
  constructor(
    private readonly sagas: SagaClient,
    private readonly saga: string,
    private readonly gate: Gate,
    private readonly person: Person,
    private readonly signal: AbortSignal,
  ) {
    this.draft = `${jsonText(gate.output, 2)}\n`;
  }

  /** Says whether the person decided. */
  async hold(): Promise<boolean> {
    await present(gateText(this.gate));
    const choices: Choice[] = [...verbsOf(this.gate), 'later'];
    if (this.gate.kind === 'review') choices.splice(1, 0, 'edit');
    for (;;) {
      const menu = `  ${choices.map((each) => KEYS[each][1]).join(', ')}? `;
      const reply = (await ask(menu, this.signal))?.toLowerCase() ?? 'later';
      const choice = choices.find((each) => reply === each || reply === KEYS[each][0]);
      if (choice === 'later') return false;
      try {
        if (choice && (await this.decide(choice))) return true;
      } catch (thrown) {
        say(styled('red', `  ${messageOf(thrown)}`));
      }
    }
  }

  /** Says whether a decision was sent. The person may think better of it. */
  private async decide(choice: Exclude<Choice, 'later'>): Promise<boolean> {
    const { sagas, saga, gate, signal } = this;
    const by = { ...this.person, gateId: gate.gate_id };
    switch (choice) {
      case 'approve':
        await sagas.approve(saga, gate.row, by);
        return true;
      case 'edit': {
        const edited = await editText(this.draft);
        if (edited === undefined) return false;
        this.draft = edited;
        await sagas.approve(saga, gate.row, { ...by, output: JSON.parse(edited) as Json });
        return true;
      }
      case 'reject': {
        const reason = await ask('  Reason (optional): ', signal);
        if (reason !== undefined) await sagas.reject(saga, gate.row, { ...by, reason: reason || undefined });
        return reason !== undefined;
      }
      case 'answer': {
        const text = await ask('  Answer: ', signal);
        if (text) await sagas.answer(saga, gate.row, { ...by, text });
        return !!text;
      }
      case 'revise': {
        const guidance = await ask('  Guidance: ', signal);
        if (guidance) await sagas.revise(saga, gate.row, { ...by, guidance });
        return !!guidance;
      }
    }
  }
}
