import assert from 'node:assert/strict';
import { test } from 'node:test';
import { discounted, subtotal } from './cart.mjs';

test('the subtotal counts every unit', () => {
  const lines = [
    { price: 250, quantity: 2 },
    { price: 100, quantity: 1 },
  ];
  assert.equal(subtotal(lines), 600);
});

test('a discount is taken off the amount', () => {
  assert.equal(discounted(1000, 15), 850);
});
