import type { DataConverter } from '@temporalio/common';
import { isObject } from '../../plan';
import { badUsage } from '../errors';
import { loadDefaultExport } from '../modules';

const KEYS = ['payloadCodecs', 'payloadConverterPath', 'failureConverterPath', 'externalStorage'];
const SHAPE = 'a Temporal data converter, such as { payloadCodecs: [codec] }';

/** Temporal ignores keys that it does not know, so a converter of the wrong shape would store everything in the clear. */
export async function loadDataConverter(file: string | undefined): Promise<DataConverter | undefined> {
  if (file === undefined) return undefined;
  const converter: DataConverter = await loadDefaultExport('--data-converter', file, SHAPE);
  const keys = Object.keys(converter);
  const codecs: unknown = converter.payloadCodecs ?? [];
  if (keys.length > 0 && keys.every((key) => KEYS.includes(key)) && Array.isArray(codecs) && codecs.every(isCodec)) {
    return converter;
  }
  throw badUsage(`--data-converter ${file} must export ${SHAPE}, where each codec has encode and decode.`);
}

function isCodec(value: unknown): boolean {
  return isObject(value) && typeof value.encode === 'function' && typeof value.decode === 'function';
}
