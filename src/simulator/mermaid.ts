import { clip, itemAt, type Approval, type OutputGate, type Plan, type PlanNode, type Step } from '../plan';
import { describeAction, describeApprovers, describeCondition, describeLoop, describeOutputGate } from './describe';

const LINE_LENGTH = 100;

/** Where arrows arrive at a part of the chart, and where they leave it. */
interface Ends {
  entry: string;
  exit: string;
}

/** A Mermaid flowchart. Its node names are made up, so a blueprint's text stands only in labels. */
export function mermaidOf(plan: Plan): string {
  const chart = new Chart();
  chart.line(`begin([${label(plan.name)}])`);
  const ends = plan.nodes.map((node, at) => drawNode(chart, plan, node, `n${at}`));
  chart.line(`finish([${label('completed')}])`);

  const needs = plan.nodes.map(({ needs = [] }, at) => (plan.maxParallel === undefined && at > 0 ? [at - 1] : needs));
  const needed = new Set(needs.flat());
  for (const [at, { entry, exit }] of ends.entries()) {
    const sources = needs[at]?.flatMap((need) => ends[need]?.exit ?? []) ?? [];
    for (const source of sources.length > 0 ? sources : ['begin']) chart.line(`${source} --> ${entry}`);
    if (!needed.has(at)) chart.line(`${exit} --> finish`);
    const { loop, body } = itemAt(plan.nodes, at);
    for (const gate of [loop, ...body].flatMap((owner) => owner?.gates ?? [])) {
      if (gate.action !== 'skip_to') continue;
      chart.line(`${exit} -->|${label(describeOutputGate(plan, gate).when)}| ${itemAt(ends, gate.node).entry}`);
    }
  }
  chart.line('classDef undo stroke-dasharray: 4 4');
  return chart.lines.join('\n');
}

class Chart {
  readonly lines = ['flowchart TD'];
  depth = 1;

  line(text: string): void {
    this.lines.push('  '.repeat(this.depth) + text);
  }

  chain(parts: Ends[]): Ends {
    return parts.reduce((before, { entry, exit }) => {
      this.line(`${before.exit} --> ${entry}`);
      return { entry: before.entry, exit };
    });
  }

  /** Draws one shape. */
  add(name: string, shape: string): Ends[] {
    this.line(name + shape);
    return [{ entry: name, exit: name }];
  }

  gate(name: string, kind: string, rules: Approval | undefined): Ends[] {
    return rules ? this.add(`${name}_${kind}`, `{{${label(kind, describeApprovers(rules))}}}`) : [];
  }
}

function drawNode(chart: Chart, plan: Plan, { id, loop, body }: PlanNode, name: string): Ends {
  const drawBody = (): Ends => chart.chain(body.map((step, at) => drawStep(chart, plan, step, `${name}_${at}`)));
  if (!loop) return drawBody();

  const approval = chart.gate(name, 'approval', loop.approval);
  // The arrow that comes in would cross a title.
  chart.line(`subgraph ${name} [${label()}]`);
  chart.depth += 1;
  const when = loop.when && `when ${describeCondition(loop.when)}`;
  const head = `${name}_loop`;
  const parts = chart.add(
    head,
    `[/${label(id, loop.name, when, describeLoop(loop), ...gateLines(plan, loop.gates))}/]`,
  );
  const inner = chart.chain([...parts, drawBody()]);
  chart.line(`${inner.exit} -->|${label(loop.mode === 'foreach' ? 'next item' : 'again')}| ${head}`);
  chart.depth -= 1;
  chart.line('end');
  return chart.chain([...approval, inner]);
}

function drawStep(chart: Chart, plan: Plan, step: Step, name: string): Ends {
  const { id, action, when, gates, undo } = step;
  const text = label(
    id,
    step.name,
    describeAction(action),
    when && `when ${describeCondition(when)}`,
    ...gateLines(plan, gates),
  );
  const parts = [
    ...chart.gate(name, 'approval', step.approval),
    ...chart.add(name, action.kind === 'reason' ? `(${text})` : `[${text}]`),
    ...chart.gate(name, 'review', step.review),
  ];
  if (undo) {
    chart.add(`${name}_undo`, `[${label(`undo ${id}`, describeAction(undo.action))}]:::undo`);
    chart.line(`${name} -.- ${name}_undo`);
  }
  return chart.chain(parts);
}

function gateLines(plan: Plan, gates: OutputGate[] = []): string[] {
  return gates
    .filter(({ action }) => action !== 'skip_to')
    .map((gate) => describeOutputGate(plan, gate))
    .map(({ when, then }) => `if ${when}, ${then}`);
}

function label(...lines: (string | undefined)[]): string {
  const shown = [...new Set(lines)].flatMap((line) => (line ? escape(clip(line.trim(), LINE_LENGTH)) : []));
  return `"${shown.join('<br>') || ' '}"`;
}

/**
 * Even in quotes, Mermaid reads HTML, Markdown, `$$` maths, `fa:` icons, `%%` directives and "direction LR".
 * So all but plain words is written as its entity codes. Maths is found after those are decoded, so
 * a space of no width parts the dollars.
 */
const SPECIAL =
  /[^\p{L}\p{N}\p{M} ,=()'/?._-]|(?<![\p{L}\p{N}])[_-]|_(?![\p{L}\p{N}])|(?<=^\d+)[.)]|(?<=www)\.|(?<=direction) /giu;

function escape(text: string): string {
  return text
    .replace(/\s+/g, ' ')
    .replace(/[\p{Cc}\p{Cs}\p{Bidi_Control}]/gu, '\ufffd')
    .replace(/\$(?=\$)/g, '$&\u200b')
    .replace(SPECIAL, (character) => `#${character.codePointAt(0) ?? 0};`);
}
