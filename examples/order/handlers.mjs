// A shop whose books are one JSON file. Each effect is filed under its idempotency key, so a repeat changes nothing.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';

const BOOKS = 'shop.json';
const OPENING = {
  stock: { Leeds: 5, Ghent: 4, Porto: 3, Turin: 2, Malmo: 2, Cork: 1 },
  payments: {},
  reservations: {},
};

const read = () => (existsSync(BOOKS) ? JSON.parse(readFileSync(BOOKS, 'utf8')) : structuredClone(OPENING));

function update(change) {
  const books = read();
  const result = change(books);
  writeFileSync(BOOKS, JSON.stringify(books, null, 2));
  return result;
}

const reservationsOf = (books, order) => Object.values(books.reservations).filter((each) => each.order === order);
const reservedFor = (books, order) => reservationsOf(books, order).reduce((sum, { units }) => sum + units, 0);

export default {
  charge: ({ payment, customer, cents }) =>
    update(({ payments }) => {
      payments[payment] = { customer, cents };
      return { cents };
    }),

  refund: ({ payment }) =>
    update(({ payments }) => {
      const refunded = payments[payment]?.cents ?? 0;
      delete payments[payment];
      return { refunded };
    }),

  reserve: ({ reservation, order, quantity }) =>
    update((books) => {
      if (!books.reservations[reservation]) {
        const [[warehouse, available]] = Object.entries(books.stock).sort(([, a], [, b]) => b - a);
        const units = Math.min(available, quantity - reservedFor(books, order));
        books.stock[warehouse] -= units;
        books.reservations[reservation] = { order, warehouse, units };
      }
      const { warehouse, units } = books.reservations[reservation];
      return { warehouse, units };
    }),

  release: ({ reservation }) =>
    update(({ stock, reservations }) => {
      const { warehouse, units } = reservations[reservation] ?? {};
      if (warehouse) stock[warehouse] += units;
      delete reservations[reservation];
      return { warehouse, units };
    }),

  tally: { readOnly: true, run: ({ order }) => ({ reserved: reservedFor(read(), order) }) },

  ship: ({ order }) =>
    update((books) => {
      const parcels = reservationsOf(books, order);
      for (const parcel of parcels) parcel.shipped = true;
      return { parcels: parcels.length };
    }),
};
