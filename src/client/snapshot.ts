import {
  clip,
  placeOf,
  rowId,
  showRow,
  showSaga,
  type Json,
  type Outline,
  type Row,
  type SagaRecord,
  type SagaState,
  type SagaView,
  type SealedPage,
  type StoredRow,
} from '../plan';
import { SagaClientError } from './errors';

export interface Range {
  /** From 0. */
  from?: number;
  limit?: number;
}

const READS_AT_ONCE = 8;

/** A saga at one moment. Sealed rows are read only when they are asked for. */
export class Snapshot {
  readonly state: SagaState;
  readonly outline: Outline;
  readonly input: Json;

  constructor(
    private readonly record: SagaRecord,
    readonly runId: string,
    private readonly readPage: (page: SealedPage) => Promise<StoredRow[]>,
  ) {
    ({ state: this.state, outline: this.outline, input: this.input } = record);
  }

  /** The rows in a range of `forward_seq`. */
  async rows({ from = 0, limit = Infinity }: Range = {}): Promise<Row[]> {
    return this.show(await this.select('seqs', from, from + limit - 1));
  }

  /** The rows of a range of a loop's iterations, or of a top-level step. Superseded ones are among them. */
  async iterations(id: string, { from = 0, limit = Infinity }: Range = {}): Promise<Row[]> {
    const node = this.outline.findIndex((each) => each.id === id);
    if (node < 0) throw this.unknownRow(id);
    const first = placeOf({ node, index: from });
    const last = Math.min(first + limit, placeOf({ node: node + 1, index: 0 })) - 1;
    return this.show(await this.select('places', first, last));
  }

  /** The latest row with this id. */
  async row(id: string): Promise<Row> {
    const [, node = '', index = 0] = /^([^[]*)(?:\[(\d+)\])?/.exec(id) ?? [];
    const known = this.outline.some((each) => each.id === node);
    const rows = known ? await this.iterations(node, { from: Number(index), limit: 1 }) : [];
    const row = rows.findLast((each) => each.id === id);
    if (!row) throw this.unknownRow(id);
    return row;
  }

  /** The saga with every row, and the outputs of its steps. */
  async view(): Promise<SagaView> {
    return showSaga(this.record, await this.select('seqs', 0, Infinity));
  }

  private async select(by: 'seqs' | 'places', first: number, last: number): Promise<StoredRow[]> {
    const wanted = (row: StoredRow): boolean => {
      const key = by === 'seqs' ? row.seq : placeOf(row);
      return key >= first && key <= last;
    };
    const pages = this.record.pages.filter((page) => page[by][0] <= last && page[by][1] >= first);
    const found = [this.record.rows.filter(wanted)];
    while (pages.length > 0) {
      const read = await Promise.all(pages.splice(0, READS_AT_ONCE).map(this.readPage));
      found.push(...read.map((rows) => rows.filter(wanted)));
    }
    return found.flat().sort((a, b) => a.seq - b.seq);
  }

  private show(rows: StoredRow[]): Row[] {
    return rows.map((row) => showRow(this.outline, row));
  }

  private unknownRow(id: string): SagaClientError {
    const choices = this.outline.flatMap((node) => {
      const count = node.loop ? (this.state.loops[node.id]?.iteration ?? 0) : 1;
      const [first, last] = [node.body[0], node.body.at(-1)];
      if (count === 0 || !first || !last) return [];
      return [...new Set([rowId(node, 0, first), rowId(node, count - 1, last)])].join(' to ');
    });
    return new SagaClientError(
      'UNKNOWN_ROW',
      `The saga has no row "${id}". Its steps are: ${clip(choices.join(', '), 1000)}`,
    );
  }
}
