// Sagas that between them use every feature. `drive` takes one from its start to its end.
import { eventually } from '../support/lab';

const UNDO = 'compensation: {call: note, with: {text: "undo {{ .Output.text }}"}}';
const LIST = `[${Array.from({ length: 24 }, (_, index) => index)}]`;
const lee = { actor: 'lee' };

const decide = async (lab, id, how, row, more = {}) =>
  lab.sagas[how](id, row, { ...lee, gateId: (await lab.gate(id, row)).gate_id, ...more });

export const SCENARIOS: Record<string, any> = {
  loops: {
    ends: 'COMPLETED',
    yaml: `
input_schema: {type: object, properties: {n: {type: integer, default: 2}}}
steps:
  - id: refine
    kind: loop
    max_iterations: 3
    interval_seconds: 0.1
    until: {cel: "steps.check.facts.n == input.n && 'ab'.matches('^a')"}
    steps:
      - {id: check, call: look, with: {n: {cel: loop.iteration}}, facts: {n: $.n}}
      - {id: once, call: note, when: {cel: "loop.iteration == 1"}, policy: {cel: "size(arguments) == 0"}}
  - {id: poll, run: "test {{ .Index }} = 1", while: [{path: poll.ok, equals: false}], max_iterations: 3}
  - {id: jump, call: note, with: {to: end}, gates: [{field: to, equals: end, action: skip_to, skip_to: end}]}
  - {id: passed, call: note}
  - {id: end, activity: charge, output_schema: {type: object}}`,
  },
  graph: {
    ends: 'COMPENSATED',
    yaml: `
steps:
  - {id: reads, foreach: ${LIST}, parallel: 8, call: look, with: {n: {cel: item}}, produces: [list]}
  - {id: rest, sleep_seconds: 0.1}
  - {id: writes, consumes: [list], foreach: [a, b, c], parallel: 2, call: note, with: {text: "{{ .Item }}"}, ${UNDO}}
  - {id: flaky, needs: [writes, rest], call: note, with: {fail: true}, retry: {max_attempts: 2, backoff_sec: 0.1}}`,
  },
  large: {
    ends: 'COMPLETED',
    yaml: `
steps:
  - {id: read, call: look, with: {bytes: 600000}}
  - {id: each, foreach: ${LIST}, parallel: 99, call: note, with: {bytes: {cel: "index == 0 ? 500000 : 1"}}}
  - {id: last, call: note, with: {n: {cel: "size(steps.read.facts.blob) + size(steps.each.output.data.iterations)"}}}`,
  },
  wide: {
    ends: 'COMPLETED',
    yaml: `
steps:
  - {id: read, call: note, with: {bytes: 600000}}
  - {id: each, foreach: [a, b, c], parallel: 3, call: note, with: {bytes: 1, blob: {from: $.steps.read.output.data.blob}}}`,
  },
  people: {
    ends: 'COMPENSATED',
    yaml: `
steps:
  - {id: pay, call: note, with: {text: pay}, requires_approval: true, min_approvals: 2, ${UNDO}}
  - {id: ask, call: note, with: {text: "{{ .Answer }}"}, gates: [{field: text, equals: "", action: needs_input}]}
  - {id: late, call: note, requires_approval: true, approval_timeout_seconds: 1}`,
    async drive(lab, id) {
      await decide(lab, id, 'approve', 'pay');
      await lab.client.workflow.getHandle(id).signal('approve', null);
      await decide(lab, id, 'approve', 'pay', { actor: 'sam' });
      await decide(lab, id, 'answer', 'ask', { text: 'blue' });
    },
  },
  reason: {
    ends: 'COMPLETED',
    yaml: `
steps:
  - id: draft
    model: anthropic/claude-sonnet-4-5
    prompt: Draft it.
    tools: [ask_human]
    hitl: true
    budget: {max_cost_usd: 5}
    output_schema: {type: object, properties: {text: {type: string}}}`,
    async drive(lab, id) {
      for (const [how, more] of [
        ['revise', { guidance: 'shorter' }],
        ['approve', { output: { text: 'mine' } }],
      ] as any) {
        await decide(lab, id, 'answer', 'draft', { text: 'blue' });
        const misfit = decide(lab, id, 'approve', 'draft', { output: { text: 7 } });
        await expect(misfit).rejects.toThrow('output.text must be string');
        await decide(lab, id, how, 'draft', more);
      }
    },
  },
  stuck: {
    ends: 'COMPENSATED',
    yaml: `
steps:
  - {id: a, call: note, compensation: {call: note, with: {fail: true}, retry: {max_attempts: 1}}}
  - {id: slow, call: note, with: {text: slow, ms: 2500}, timeout_seconds: 0.1, ${UNDO}}`,
    async drive(lab, id) {
      await lab.until(id, 'the undo to fail', ({ stuck }) => stuck[0]?.row === 'a');
      await lab.sagas.retry(id, 'a', lee);
      await lab.status(id, 'COMPENSATION_FAILED');
      await lab.sagas.skipUndo(id, 'a', { ...lee, reason: 'undone by hand' });
    },
  },
  recovery: {
    ends: 'COMPLETED',
    yaml: `
on_failure: pause
steps:
  - {id: each, foreach: ${LIST}, parallel: 3, call: note, with: {text: "{{ .Item }}"}, ${UNDO}}
  - {id: last, call: note, requires_approval: true}`,
    async drive(lab, id) {
      await decide(lab, id, 'reject', 'last');
      await lab.status(id, 'PAUSED');
      await lab.sagas.retry(id, 'each[20]', lee);
      await lab.gate(id, 'last');
      await lab.sagas.cancel(id);
      await lab.sagas.result(id);
      const refused = { taskQueue: lab.taskQueue, workflowId: id, args: [{ recover: { op: 'retry', row: 'last' } }] };
      await lab.client.workflow.execute('saga', refused).catch(() => undefined);
      await lab.sagas.resume(id, lee);
      await decide(lab, id, 'approve', 'last');
    },
  },
  cancelled: {
    ends: 'COMPENSATED',
    yaml: `steps: [{id: slow, call: note, with: {before: began, text: slow, ms: 1500}, ${UNDO}}]`,
    async drive(lab, id) {
      await eventually('the step', () => lab.effects(id).length);
      await lab.sagas.cancel(id);
    },
  },
  refused: { ends: 'FAILED', yaml: 'input_schema: {type: object, required: [x]}\nsteps: [{id: a, call: note}]' },
};
