import type { CallToolResult } from '@modelcontextprotocol/client';
import type { Json } from '../../plan';
import { parseJson } from '../json';
import { Mask } from '../mask';
import type { ToolResult } from '../tools/tool';
import type { Reply } from './connection';
import type { Server } from './server';

export function readReply(reply: Reply, tool: string, server: Server): ToolResult {
  if ('problem' in reply) {
    const call = `"${tool}" on the MCP server "${server.name}"`;
    return reply.effect === 'none'
      ? { kind: 'failed', text: reply.problem }
      : { kind: 'unknown', text: `the result of ${call} is unknown: ${reply.problem}` };
  }
  const mask = new Mask(server.secrets);
  const { content, isError } = reply.result;
  const structured = reply.result.structuredContent as Json | undefined;
  const text =
    content.length === 0 && structured !== undefined ? JSON.stringify(structured) : content.map(textOf).join('\n');
  if (isError) return { kind: 'failed', text: mask.text(text) };
  const data = structured ?? parseJson(text);
  return { kind: 'returned', text: mask.text(text), data: mask.json(data === undefined ? { text } : data) };
}

function textOf(block: CallToolResult['content'][number]): string {
  switch (block.type) {
    case 'text':
      return block.text;
    case 'resource':
      return 'text' in block.resource ? block.resource.text : `[binary resource ${block.resource.uri}, left out]`;
    case 'resource_link':
      return `[resource ${block.uri}]`;
    case 'image':
    case 'audio':
      return `[${block.mimeType}, left out]`;
  }
}
