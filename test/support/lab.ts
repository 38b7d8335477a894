import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, Connection } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { SagaClient, SagaPlugin } from '../../src';

export const ADDRESS = process.env.SAGALOOP_TEST_ADDRESS;

/** What the workers of this test file have logged. */
export const logs = [];

let installed = false;

/** Call it only when a worker follows. A runtime that none has used keeps the process alive. */
export function quietRuntime() {
  if (installed) return;
  installed = true;
  const logger = new DefaultLogger('INFO', (entry) => {
    logs.push(entry);
    if (process.env.VERBOSE) console.log(entry.message, entry.meta);
  });
  Runtime.install({ logger, shutdownSignals: [], telemetryOptions: { logging: { filter: 'ERROR', forward: {} } } });
}

/** Waits for `probe` to give something. */
export async function eventually(what, probe, seconds = 45) {
  for (const deadline = Date.now() + seconds * 1000; Date.now() < deadline; await sleep(25)) {
    const value = await probe();
    if (value) return value;
  }
  throw new Error(`Waited ${seconds} s for ${what}.`);
}

/** For tests that list every saga, or store what other tests could not decode. */
export async function newNamespace(searchAttributes = {}) {
  const namespace = `lab-${randomUUID()}`;
  const connection = await Connection.connect({ address: ADDRESS });
  const { workflowService, operatorService } = connection;
  await workflowService.registerNamespace({ namespace, workflowExecutionRetentionPeriod: { seconds: 86_400 } } as any);
  await eventually('the namespace', () => workflowService.countWorkflowExecutions({ namespace }).catch(() => false));
  if (Object.keys(searchAttributes).length > 0)
    await operatorService.addSearchAttributes({ namespace, searchAttributes });
  await connection.close();
  return namespace;
}

/**
 * A folder of blueprints, a task queue of its own on the shared server, and a worker in this process.
 * `blueprints` maps names to YAML, and `files` paths to any text. `worker` and `dataConverter` go to Temporal, and
 * the rest to the plugin. The handler `note` logs its `text` as an effect, and `look` only reads.
 */
export async function openLab({
  blueprints = {},
  files = {},
  worker = {},
  dataConverter,
  namespace,
  idle,
  ...plugin
}: any) {
  const dir = mkdtempSync(join(tmpdir(), 'sagaloop-lab-'));
  for (const [name, text] of Object.entries(blueprints)) writeFileSync(join(dir, `${name}.yaml`), text as string);
  for (const [name, text] of Object.entries(files)) writeFileSync(join(dir, name), text as string);
  const taskQueue = `lab-${randomUUID()}`;
  const connection = await Connection.connect({ address: ADDRESS });
  const natives = [];
  const client = new Client({ connection, dataConverter, namespace });
  const sagas = new SagaClient(client, { taskQueue });
  const noted = new Map();
  const effects = (id) => noted.get(id) ?? noted.set(id, []).get(id);
  const handlers = {
    async note(args, { sagaId }) {
      if (args.before) effects(sagaId).push(args.before);
      if (args.ms) await sleep(args.ms);
      if (args.fail) throw new Error(`refused ${args.text}`);
      effects(sagaId).push(args.text);
      return args.bytes ? { text: args.text, blob: 'x'.repeat(args.bytes) } : args;
    },
    look: { readOnly: true, run: (args) => (args.bytes ? { blob: 'x'.repeat(args.bytes) } : args) },
  };
  const stops = [];

  /** Gives a function that stops the worker. */
  async function startWorker({ worker: more = {}, ...overrides }: any = {}) {
    quietRuntime();
    const options = { blueprints: dir, workdir: dir, shell: true, ...plugin, ...overrides };
    natives.push(await NativeConnection.connect({ address: ADDRESS }));
    const created = await Worker.create({
      connection: natives.at(-1),
      namespace,
      taskQueue,
      dataConverter,
      plugins: [new SagaPlugin({ ...options, handlers: { ...handlers, ...options.handlers } })],
      shutdownGraceTime: '1s',
      ...worker,
      ...more,
    });
    const running = created.run();
    const stop = async () => {
      if (created.getState() === 'RUNNING') created.shutdown();
      await running;
    };
    stops.push(stop);
    return stop;
  }

  async function close() {
    await Promise.all(stops.map((stop) => stop()));
    await Promise.all([connection, ...natives].map((each) => each.close()));
    rmSync(dir, { recursive: true, force: true });
  }

  const until = (id, what, holds) =>
    eventually(what, async () => {
      const state = await sagas.state(id);
      return holds(state) && state;
    });

  return {
    dir,
    taskQueue,
    client,
    sagas,
    effects,
    startWorker,
    stopWorker: idle ? undefined : await startWorker().catch((thrown) => close().then(() => Promise.reject(thrown))),
    until,
    status: (id, status) => until(id, status, (state) => state.status === status),
    async gate(id, row) {
      const { gates } = await until(id, `a gate at ${row}`, (state) => state.gates.some((gate) => gate.row === row));
      return gates.find((gate) => gate.row === row);
    },
    /** Waits for the saga to close, and gives it with every row. */
    async ends(id) {
      await sagas.result(id);
      return sagas.show(id);
    },
    async run(blueprint, input = {}, options = {}) {
      return this.ends(await sagas.start(blueprint, { input, ...options }));
    },
    /** The history of each of a saga's runs, oldest first, back to its start or latest recovery. */
    async histories(id) {
      const histories = [];
      for (let run = undefined; run !== '';) {
        histories.unshift(await client.workflow.getHandle(id, run).fetchHistory());
        run = histories[0].events[0].workflowExecutionStartedEventAttributes.continuedExecutionRunId;
      }
      return histories;
    },
    close,
  };
}
