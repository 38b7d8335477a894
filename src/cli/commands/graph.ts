import { defineCommand } from '../command';

export const graph = defineCommand({
  usage: 'graph <file>',
  summary: 'Print a blueprint as a Mermaid flowchart',
  details: 'It shows the order, the loops, the gates and each undo. GitHub draws it inside a ```mermaid block.',
  examples: ['graph order.yaml', 'graph order.yaml > order.mmd'],
  async run(file: string) {
    const [{ loadPlan }, { mermaidOf }] = await Promise.all([
      import('../blueprints'),
      import('../../simulator/mermaid'),
    ]);
    const mermaid = mermaidOf(await loadPlan(file));
    return { json: { mermaid }, text: mermaid };
  },
});
