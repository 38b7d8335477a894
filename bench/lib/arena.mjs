// Runs the same job as a saga and as a hand-written workflow, on one server.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { SagaClient } from 'sagaloop';
import { BLUEPRINTS } from './blueprints.mjs';
import { scratch, startServer, startWorker } from './rig.mjs';

/** As Temporal Cloud counts them: all the local activities of one workflow task are one action. */
function actionsIn(events) {
  const kinds = [
    'workflowExecutionStarted',
    'activityTaskScheduled',
    'timerStarted',
    'workflowExecutionSignaled',
    'workflowPropertiesModified',
    'upsertWorkflowSearchAttributes',
  ];
  const single = events.filter((event) => kinds.some((kind) => event[`${kind}EventAttributes`]));
  const tasks = events.flatMap(({ markerRecordedEventAttributes: marker }) =>
    marker?.markerName === 'core_local_activity' ? `${marker.workflowTaskCompletedEventId}` : [],
  );
  // A seal also makes a query and starts a chunk, and a release is a request to that chunk.
  const seals = events.filter(
    (event) => event.activityTaskScheduledEventAttributes?.activityType.name === 'sagaloop.seal',
  );
  return single.length + new Set(tasks).size + 3 * seals.length;
}

export async function openArena(serverOptions) {
  const server = await startServer(serverOptions);
  const { address, client } = server;
  const dir = scratch(BLUEPRINTS);
  const workers = await Promise.all([startWorker({ address, dir }), startWorker({ address, taskQueue: 'hand' })]);
  const sagas = new SagaClient(client);
  const startHand = (name, input) =>
    client.workflow.start(name, { taskQueue: 'hand', workflowId: randomUUID(), args: [input] });
  return {
    address,
    client,
    dir,
    sagas,
    startHand,
    async saga(name, input, through = sagas) {
      const id = await through.start(name, { input });
      const { status, error } = await through.result(id);
      assert.equal(status, name === 'undone' ? 'COMPENSATED' : 'COMPLETED', error?.message);
      return id;
    },
    async hand(name, input) {
      const handle = await startHand(name, input);
      await (name === 'undone' ? assert.rejects(handle.result()) : handle.result());
      return handle.workflowId;
    },
    /** Summed over all the runs of a workflow. */
    async costOf(id) {
      const cost = { events: 0, actions: 0, activities: 0 };
      for (let run; run !== '';) {
        const { events } = await client.workflow.getHandle(id, run).fetchHistory();
        cost.events += events.length;
        cost.actions += actionsIn(events);
        cost.activities += events.filter((event) => event.activityTaskScheduledEventAttributes).length;
        run = events[0].workflowExecutionStartedEventAttributes.continuedExecutionRunId;
      }
      return cost;
    },
    async close() {
      await Promise.all(workers.map((worker) => worker.kill('SIGTERM')));
      await server.stop();
    },
  };
}
