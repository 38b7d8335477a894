// Runs one saga that is undone, with Temporal's OpenTelemetry plugin, and prints its spans.
// It is a program of its own, since webpack, which bundles the interceptors, does not load under jest.
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import { Resource } from '@opentelemetry/resources';
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { Client } from '@temporalio/client';
import { OpenTelemetryPlugin } from '@temporalio/interceptors-opentelemetry';
import { NativeConnection, Worker } from '@temporalio/worker';
import { SagaClient, SagaPlugin } from 'sagaloop';

const exporter = new InMemorySpanExporter();
const spanProcessor = new SimpleSpanProcessor(exporter);
const resource = new Resource({ 'service.name': 'sagas' });
const provider = new BasicTracerProvider({ resource, spanProcessors: [spanProcessor] });
provider.register({ contextManager: new AsyncLocalStorageContextManager().enable() });
const tracing = new OpenTelemetryPlugin({ resource, spanProcessor });

const handlers = {
  ok: (_args, { rowId }) => provider.getTracer('own').startSpan(`own:${rowId}`).end(),
  bad: () => Promise.reject(new Error('no')),
};
const taskQueue = process.env.SAGALOOP_TASK_QUEUE;
const connection = await NativeConnection.connect({ address: process.env.TEMPORAL_ADDRESS });
const plugins = [new SagaPlugin({ blueprints: '.', handlers }), tracing];
const worker = await Worker.create({ connection, taskQueue, plugins });
const sagas = new SagaClient(new Client({ connection, plugins: [tracing] }), { taskQueue });
const { status } = await worker.runUntil(async () => sagas.result(await sagas.start('traced')));
await connection.close();

const spans = exporter.getFinishedSpans().map((span) => ({
  name: span.name,
  trace: span.spanContext().traceId,
  attributes: span.attributes,
}));
console.log(JSON.stringify({ status, spans }));
