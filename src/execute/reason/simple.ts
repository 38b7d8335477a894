import { isObject, type Json, type Task } from '../../plan';
import { parseJson } from '../json';
import { outputProblem, refusal, type Standing } from './advance';
import { textOf, type Part } from './conversation';

/** Reads the one reply of `agent-adapter: simple`. */
export function readSimpleReply(task: Task, parts: Part[]): Standing {
  const text = textOf(parts);
  if (!text) return refusal(task, 'the model replied with no text', {});
  // Models put JSON in a fence, or after a word of their own, however they are asked.
  const json = parseJson(text) ?? parseJson(text.slice(text.indexOf('{'), text.lastIndexOf('}') + 1));
  const output = task.outputSchema ? (json ?? text) : summaryOf(text);
  const problem = outputProblem(task, output);
  return problem ? refusal(task, `the model's reply is invalid: ${problem}`, output) : { kind: 'completed', output };
}

function summaryOf(text: string): Json {
  const json = parseJson(text);
  return { summary: isObject(json) && typeof json.summary === 'string' ? json.summary : text };
}
