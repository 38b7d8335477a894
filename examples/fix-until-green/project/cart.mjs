// This file has two faults, for the example to mend. Prices are in cents.
export function subtotal(lines) {
  return lines.reduce((sum, line) => sum + line.price, 0);
}

export function discounted(amount, percent) {
  return Math.round(amount * (percent / 100));
}
