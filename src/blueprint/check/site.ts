import type { Analysis, Reference, Root, Segment, Span } from '../../expr';
import type { Read, Reads } from '../../plan';
import type { Field } from '../source/field';
import { quote, suggest } from '../wording';
import type { StepOutline, Target } from './outline';
import { FLAG, follow, NUMBER, record, recordOf, TEXT, UNKNOWN, type Shape } from './shape';
import { resolve, visibleFrom, whyAbsent, type Moment, type Standpoint } from './visibility';

const LOOP_VIEW = record({ iteration: NUMBER, max_iterations: NUMBER, status: TEXT });

const FIXED: Partial<Record<Root, Shape>> = {
  saga: record({ id: TEXT, trace_id: TEXT, namespace: TEXT, status: TEXT }),
  step: record({ id: TEXT, name: TEXT, kind: TEXT, idempotency_key: TEXT }),
  loop: record({ id: TEXT, iteration: NUMBER, max_iterations: NUMBER }),
  compensation: record({ dirty_failure: FLAG, has_forward_output: FLAG }),
  workdir: TEXT,
  index: NUMBER,
  answer: TEXT,
};

/** All that the expressions of one step, or of one loop, read. */
export class ReadSet {
  readonly steps = new Map<Target['node'] | StepOutline, Read>();
  readonly loops = new Set<number>();

  toPlan(): Reads | undefined {
    const steps = this.steps.size > 0 ? [...this.steps.values()] : undefined;
    const loops = this.loops.size > 0 ? [...this.loops] : undefined;
    return (steps ?? loops) && { steps, loops };
  }
}

export interface Surroundings extends Standpoint {
  input: Shape;
  item?: Shape;
  reads: ReadSet;
  /** Hears of each step that is read. */
  onRead?: (step: StepOutline) => void;
  /** The text is a policy file's, which steps with other inputs and arguments may share. */
  shared?: boolean;
}

/** Where an expression stands. It checks what the expression reads, and notes it for the Plan. */
export class Site {
  constructor(readonly around: Surroundings) {}

  at(moment: Moment, changes: Partial<Surroundings> = {}): Site {
    return new Site({ ...this.around, moment, ...changes });
  }

  /**
   * Reports an expression's problems, and gives the shape of each reference: undefined where it was refused.
   * `offset` is where the expression starts in the field's text.
   */
  check(field: Field, { references, problems }: Analysis, offset = 0): (Shape | undefined)[] {
    const moved = <T extends { span: Span }>(part: T): T => ({
      ...part,
      span: [part.span[0] + offset, part.span[1] + offset],
    });
    field.reportAll(problems.map(moved));
    return references.map((each) => this.reference(field, { ...moved(each), path: each.path.map(moved) }));
  }

  private reference(field: Field, { root, span, path }: Reference): Shape | undefined {
    if (root === 'steps') return this.steps(field, path);
    if (root === 'loops') return this.loops(field, path);
    const absent = whyAbsent(root, this.around);
    if (absent === undefined) return follow(this.shapeOf(root), path, `The ${root}`, field);
    field.report('OUT_OF_SCOPE', absent, span);
    return undefined;
  }

  private shapeOf(root: Root): Shape {
    const { input, item, node, step, shared } = this.around;
    if (shared) return FIXED[root] ?? UNKNOWN;
    switch (root) {
      case 'input':
        return input;
      case 'item':
        return item ?? UNKNOWN;
      case 'output':
        return step?.output ?? node.loop?.aggregate ?? UNKNOWN;
      case 'arguments':
        return step ? argumentsOf(step) : UNKNOWN;
      default:
        return FIXED[root] ?? UNKNOWN;
    }
  }

  private steps(field: Field, [id, view, ...fields]: Segment[]): Shape | undefined {
    if (!id) {
      for (const target of visibleFrom(this.around)) this.note(target, undefined);
      return UNKNOWN;
    }
    const target = resolve(String(id.key), this.around);
    if (typeof target === 'function') {
      const { code, message } = target();
      if (code !== 'UNKNOWN_STEP' || !this.around.outline.partial) field.report(code, message, id.span);
      return undefined;
    }
    this.note(target, fields[0]?.key);
    if (!view) return UNKNOWN;
    const part = view.key === 'facts' ? 'facts' : 'output';
    const shape = target.step?.[part] ?? target.node.loop?.aggregate ?? UNKNOWN;
    const owner = part === 'facts' ? `The "facts" of ${quote(id.key)}` : `The output of ${quote(id.key)}`;
    return follow(shape, fields, target.step ? owner : `The result of the loop ${quote(id.key)}`, field);
  }

  private note({ node, step }: Target, key: Segment['key'] | undefined): void {
    const { reads, moment, onRead } = this.around;
    if (step) onRead?.(step);
    // The engine supplies a step's own result once it has one, and a loop's own aggregate.
    if (node === this.around.node && step === this.around.step && moment !== 'start') return;
    if (step) {
      reads.steps.set(step, { node: node.index, step: step.index });
      return;
    }
    const before = { last: false, iterations: false, ...reads.steps.get(node) };
    const needs = (part: 'last' | 'iterations'): boolean => before[part] || key === undefined || key === part;
    reads.steps.set(node, { node: node.index, last: needs('last'), iterations: needs('iterations') });
  }

  private loops(field: Field, [id, ...fields]: Segment[]): Shape | undefined {
    const { outline, reads } = this.around;
    const named = id && outline.targets.get(String(id.key));
    if (named && !named.step) {
      reads.loops.add(named.node.index);
      return follow(LOOP_VIEW, fields, `"loops.${id.key}"`, field);
    }
    const loops = outline.nodes.filter(({ loop }) => loop);
    if (!id) {
      for (const { index } of loops) reads.loops.add(index);
      return UNKNOWN;
    }
    const ids = loops.map((each) => each.id);
    const advice = suggest(String(id.key), ids, 'The loops are');
    field.report('UNKNOWN_STEP', `No loop is named ${quote(id.key)}.${advice}`, id.span);
    return undefined;
  }
}

const argumentShapes = new WeakMap<StepOutline, Shape>();

/** Keys whose values were refused count too, so that one fault is not reported again where they are read. */
function argumentsOf(step: StepOutline): Shape {
  const given = step.field.at('with').value ?? {};
  const shape = argumentShapes.get(step) ?? (typeof given === 'object' ? recordOf(Object.keys(given)) : UNKNOWN);
  argumentShapes.set(step, shape);
  return shape;
}
