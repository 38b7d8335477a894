import { showScript, type Scope } from '../expr';
import {
  byteSize,
  LIMITS,
  messageOf,
  sagaError,
  type Action,
  type Call,
  type Inheritance,
  type JsonObject,
  type Job,
  type Plan,
  type Prompt,
  type SagaError,
  type Work,
} from '../plan';
import type { Evaluator, Saga } from './saga';

/** Evaluates all the expressions of a step or an undo. */
export function resolveCall(
  { evaluator }: Saga,
  work: Work,
  scope: Scope,
  told: Inheritance = {},
): { call: Call; bytes: number } | { error: SagaError } {
  let part = 'workdir';
  try {
    const call: Call = { arguments: {} };
    if (work.workdir !== undefined) {
      call.workdir = evaluator.text(work.workdir, scope);
      scope = { ...scope, workdir: call.workdir.startsWith('/') ? call.workdir : `${scope.workdir}/${call.workdir}` };
    }
    call.arguments = mapValues(work.with ?? {}, (value, name) => {
      part = `with.${name}`;
      return evaluator.value(value, scope);
    });
    if (work.env) {
      call.env = mapValues(work.env, (pieces, name) => {
        part = `env.${name}`;
        return pieces.map((piece) => (typeof piece === 'string' ? evaluator.text(piece, scope) : piece));
      });
    }
    const { action } = work;
    if (action.kind === 'shell') {
      part = 'run';
      call.run = evaluator.script(action.script, scope);
    } else if (action.kind === 'reason') {
      part = 'prompt';
      call.prompt = renderPrompt(evaluator, action.prompt, call.arguments, scope, told);
    }
    const bytes = byteSize(call);
    // The allowance is for the field names around the arguments.
    if (bytes > LIMITS.valueBytes + 32) {
      return { error: sagaError('PAYLOAD_TOO_LARGE', `the arguments are ${bytes} bytes, and the limit is 1 MiB`) };
    }
    if (!call.run) return { call, bytes };
    call.script = showScript(call.run);
    return { call, bytes: bytes + call.script.length };
  } catch (thrown) {
    return { error: sagaError('EVALUATION_FAILED', `${part}: ${messageOf(thrown)}`) };
  }
}

/** Whether a person at a gate would see the same. */
export function isSameCall(a: Call, b: Call): boolean {
  const shown = (call: Call): string =>
    JSON.stringify([call.arguments, call.script, call.prompt, call.env, call.workdir]);
  return shown(a) === shown(b);
}

export function mapValues<A, B>(record: Record<string, A>, map: (value: A, name: string) => B): Record<string, B> {
  // Several times faster than Object.fromEntries. The copy makes even "__proto__" a key of its own.
  const mapped: Record<string, A | B> = { ...record };
  for (const name in record) mapped[name] = map(record[name] as A, name);
  return mapped as Record<string, B>;
}

function renderPrompt(
  evaluator: Evaluator,
  prompt: Prompt,
  values: JsonObject,
  scope: Scope,
  { answer, guidance = [] }: Inheritance,
): string {
  const text =
    prompt.syntax === 'go'
      ? evaluator.text(prompt.source, scope)
      : evaluator.jinja(prompt.source, { answer: scope.answer ?? null, ...values });
  return [
    text,
    ...(answer === undefined || prompt.readsAnswer ? [] : [`A person was asked for more, and answered:\n${answer}`]),
    ...guidance,
  ].join('\n\n');
}

export function jobOf(plan: Plan, action: Action, call: Call, talk: { entries: number; priced: boolean }): Job {
  const sources = 'worker' in action && action.worker ? (plan.workers?.[action.worker]?.toolSources ?? []) : [];
  switch (action.kind) {
    case 'handler':
    case 'activity':
      return { kind: action.kind, name: action.name, arguments: call.arguments };
    case 'mcp':
      return { kind: 'mcp', tool: action.tool, sources, arguments: call.arguments };
    case 'reason':
      return { kind: 'reason', agent: action.agent, sources, ...talk };
    case 'shell':
      if (call.run) return { kind: 'shell', shell: action.shell, script: call.run, parseJson: action.parseJson };
      break;
    case 'sleep':
      break;
  }
  throw new Error(`This ${action.kind} step has no job to send.`);
}
