import { clip, messageOf, type JsonObject } from '../../plan';
import { Meter } from '../meter';
import { meterInterpreter } from './metering';
import { CONSTANTS, library, parseJinja } from './tree';

export function renderJinja(source: string, variables: JsonObject): string {
  const { Environment, Interpreter } = library();
  const meter = new Meter();
  const globals = new Environment();
  const interpreter = new Interpreter(globals);
  meterInterpreter(interpreter, meter);

  if (Object.hasOwn(variables, 'namespace')) {
    // The library declares its `namespace()` afresh in every block, where it would hide a value of that name.
    globals.variables.delete('namespace');
    const { evaluate } = interpreter;
    interpreter.evaluate = (node, environment) =>
      evaluate(node, node?.type === 'Identifier' && node.value === 'namespace' ? globals : environment);
  }

  try {
    const range = (...bounds: number[]): number[] => rangeOf(bounds, meter);
    for (const [name, value] of Object.entries({ range, ...variables, ...CONSTANTS })) globals.set(name, value);
    return String(interpreter.run(parseJinja(source)).value);
  } catch (error) {
    throw new Error(`the Jinja prompt: ${clip(messageOf(error), 200)}`, { cause: error });
  }
}

function rangeOf(bounds: number[], meter: Meter): number[] {
  const [start = 0, stop = 0, step = 1] = bounds.length === 1 ? [0, ...bounds] : bounds;
  if (step === 0 || !bounds.every(Number.isInteger)) throw new Error('range() takes whole numbers, and no step of 0');
  const length = Math.max(0, Math.ceil((stop - start) / step));
  meter.spend(4 * length);
  return Array.from({ length }, (_, i) => start + i * step);
}
