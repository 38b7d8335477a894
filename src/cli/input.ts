import { createReadStream } from 'node:fs';
import { text as readText } from 'node:stream/consumers';
import { LIMITS, messageOf, MiB, type Json } from '../plan';
import { option } from './command';
import { badUsage } from './errors';

/** Room for a value at the limit, however it is indented. */
const FILE_BYTES = 16 * LIMITS.valueBytes;

export const inputOption = option('--input <json|@file>', "the saga's input: JSON, @FILE, or @- for stdin");

export async function readInput(given: string | undefined): Promise<Json> {
  return given === undefined ? {} : readJson('--input', given);
}

/** The value of an option that takes `JSON`, `@FILE` or `@-`. */
export async function readJson(flag: string, given: string): Promise<Json> {
  const file = given.startsWith('@') ? given.slice(1) : undefined;
  const source = file === undefined ? given : await readSource(flag, file);
  try {
    return JSON.parse(source) as Json;
  } catch (thrown) {
    const hint = file === undefined ? ` To read a file, write ${flag} @FILE.` : '';
    throw badUsage(`${flag}${file ? ` ${given}` : ''} is not JSON: ${messageOf(thrown)}.${hint}`, 'INVALID_INPUT');
  }
}

async function readSource(flag: string, file: string): Promise<string> {
  try {
    return await readText(bounded(file === '-' ? process.stdin : createReadStream(file)));
  } catch (thrown) {
    throw badUsage(`Cannot read ${flag} @${file}: ${messageOf(thrown)}`, 'INVALID_INPUT');
  }
}

async function* bounded(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  let bytes = 0;
  for await (const chunk of chunks) {
    bytes += chunk.length;
    if (bytes > FILE_BYTES) throw new Error(`it is far over the limit of ${LIMITS.valueBytes / MiB} MiB`);
    yield chunk;
  }
}
