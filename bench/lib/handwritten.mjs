// The workflows that a Temporal user would write by hand. With `tuned`, reads are local activities.
import { condition, defineSignal, proxyActivities, proxyLocalActivities, setHandler } from '@temporalio/workflow';

const options = { startToCloseTimeout: '10m', retry: { maximumAttempts: 1 } };
const { read, write, stamp, fail, script, connectAndCall } = proxyActivities(options);
const local = proxyLocalActivities(options);

async function pool(items, width, work) {
  const results = [];
  const queue = items.entries();
  const lane = async () => {
    for (const [index, item] of queue) results[index] = await work(item);
  };
  await Promise.all(Array.from({ length: width }, lane));
  return results;
}

export async function mix({ passes, tuned }) {
  const look = tuned ? local.read : read;
  for (let n = 1; ; n++) {
    const first = await look({ n });
    const second = await look({ n: first.n });
    if ((await write({ n: second.n })).n >= passes) return;
  }
}

export const reads = ({ items, tuned }) => pool(items, 20, (n) => (tuned ? local.read : read)({ n }));
export const sequence = ({ items }) => pool(items, 1, (n) => write({ n }));
export const fanOut = ({ items }) => pool(items, 20, (n) => write({ n }));
export const scripts = ({ items }) => pool(items, 1, (n) => script(`echo ${n}`));
export const mcp = ({ items }) => pool(items, 1, (n) => connectAndCall({ message: `${n}` }));

export async function undone({ items }) {
  const undos = [];
  try {
    for (const n of items) {
      const output = await write({ n });
      undos.unshift(() => write({ n: output.n }));
    }
    await fail();
  } catch (error) {
    for (const undo of undos) await undo();
    throw error;
  }
}

export async function approval() {
  let approved = false;
  setHandler(defineSignal('approve'), () => void (approved = true));
  await condition(() => approved);
  return stamp();
}
