// What `npm start` shows: one order that is filled, and one that cannot be, and is undone.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const shop = mkdtempSync(join(tmpdir(), 'sagaloop-demo-'));
process.on('exit', () => rmSync(shop, { recursive: true, force: true }));

// The demo keeps to its own embedded server, even where Temporal's settings name another.
function order(id, input, expected) {
  const run = ['run', path('order.yaml'), '--handlers', path('handlers.mjs'), '--input', JSON.stringify(input)];
  const args = [path('../../dist/cli.js'), ...run, '--id', id, '--data-dir', '.sagaloop', '--json'];
  const { stdout } = spawnSync(process.execPath, args, { cwd: shop, stdio: ['ignore', 'pipe', 'inherit'] });
  const { status = 'ERROR', error } = JSON.parse(String(stdout) || '{}');
  console.log(error ? `${status}: ${error.message}` : status);
  if (status !== expected) process.exit(1);

  const { stock, payments } = JSON.parse(readFileSync(join(shop, 'shop.json'), 'utf8'));
  const books = [
    `stock:    ${Object.entries(stock)
      .map((entry) => entry.join(' '))
      .join(', ')}`,
    `payments: ${Object.values(payments)
      .map(({ customer, cents }) => `${customer} $${cents / 100}`)
      .join(', ')}`,
  ].join('\n  ');
  console.log(`\nThe shop's books, on disk:\n  ${books}\n`);
  return books;
}

console.log('1. Ada orders 8. The loop reserves from one warehouse after another, until it has them all.\n');
const before = order('order-1', { customer: 'ada', quantity: 8 }, 'COMPLETED');

console.log('2. Bo orders 20. Three warehouses are not enough, so the loop runs out and the saga undoes itself.\n');
const after = order('order-2', { customer: 'bo', quantity: 20 }, 'COMPENSATED');

if (after !== before) {
  console.error('The books differ, so something was not undone.');
  process.exit(1);
}
console.log('The books are as they were: the stock is back, and Bo is refunded.');
console.log('The blueprint is examples/order/order.yaml. For one of your own: npx sagaloop init my-sagas');
