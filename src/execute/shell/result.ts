import { parseJson } from '../../expr/json';
import {
  byteSize,
  isObject,
  isTooDeep,
  KiB,
  LIMITS,
  MAX_DEPTH,
  sagaError,
  type JsonObject,
  type Outcome,
  type SagaError,
} from '../../plan';
import type { Mask } from '../mask';
import type { Capture } from './capture';
import type { Streams } from './process';

export function exitOutcome(exitCode: number, streams: Streams, wantsJson: boolean, mask: Mask): Outcome {
  const own = { ok: exitCode === 0, exitCode };
  const parsed = wantsJson ? parseFields(streams.stdout, mask) : { fields: {} };
  if ('fields' in parsed) return { kind: 'completed', output: withStreams({ ...parsed.fields, ...own }, streams) };
  const output = withStreams(own, streams);
  // A script that failed has promised no JSON, and its exit code says more than a parse error would.
  return own.ok ? { kind: 'failed', effect: 'refused', error: parsed.error, output } : { kind: 'completed', output };
}

function parseFields(stdout: Capture, mask: Mask): { fields: JsonObject } | { error: SagaError } {
  const text = stdout.whole();
  if (text === undefined) {
    return {
      error: sagaError('PAYLOAD_TOO_LARGE', `stdout is ${stdout.bytes} bytes, and "parse: json" reads at most 256 KiB`),
    };
  }
  try {
    const parsed = parseJson(text);
    if (isTooDeep(parsed))
      return { error: sagaError('OUTPUT_INVALID', `stdout nests more than ${MAX_DEPTH} levels deep`) };
    const fields = mask.json(parsed);
    if (isObject(fields)) return { fields };
  } catch {
    // The parser's message is not passed on: it may cut a secret in two.
  }
  const found = text.trim() ? `it is ${JSON.stringify(stdout.text(256))}` : 'it is empty';
  return { error: sagaError('OUTPUT_INVALID', `"parse: json" needs one JSON object on stdout, and ${found}`) };
}

/** JSON spends six bytes on a control character, so streams within their limits may need cutting further to fit a row. */
export function withStreams(fields: JsonObject, { stdout, stderr }: Streams): JsonObject {
  const limits = { stdout: LIMITS.streamBytes, stderr: LIMITS.streamBytes };
  for (;;) {
    const truncated = stdout.bytes > limits.stdout || stderr.bytes > limits.stderr;
    const output = {
      ...fields,
      stdout: stdout.text(limits.stdout),
      stderr: stderr.text(limits.stderr),
      ...(truncated && { truncated }),
    };
    if (byteSize(output) <= LIMITS.valueBytes) return output;
    const larger = byteSize(output.stdout) > byteSize(output.stderr) ? 'stdout' : 'stderr';
    if (limits[larger] <= KiB) return output;
    limits[larger] /= 2;
  }
}
