import { Client, Connection, isGrpcServiceError, ServiceError, type ConnectionLike } from '@temporalio/client';
import type { DataConverter } from '@temporalio/common';
import { SagaClient, SagaClientError } from '../../client';
import { messageOf } from '../../plan';
import { CliError } from '../errors';
import { commandLine, type Suggest } from '../views/suggest';
import { loadDataConverter } from './converter';
import { RUN_QUEUE, serverArguments, type ServerOptions } from './options';
import { findServer, type Server, type Wishes } from './server';

const CONNECT_MS = 10_000;
const GRPC_NOT_FOUND = 5;

export interface Session {
  sagas: SagaClient;
  server: Server;
  suggest: Suggest;
}

/** Connects as a client for as long as `use` takes. */
export async function withSession<T>(
  options: ServerOptions,
  use: (session: Session) => Promise<T>,
  wishes?: Wishes,
): Promise<T> {
  const dataConverter = await loadDataConverter(options.dataConverter);
  const server = await findServer(options, wishes);
  try {
    // Without the SDK's retries, a server that is not there is reported at once.
    const probe = await reach(server, () => Connection.lazy({ ...server.connection, interceptors: [] }));
    await probe.close();
    return await use(sessionOver(Connection.lazy(server.connection), server, dataConverter, options));
  } catch (thrown) {
    throw explained(thrown);
  } finally {
    await server.release();
  }
}

/** Gives the client's refusals their exit codes. Temporal's own errors keep their reason in `cause`. */
export function explained(thrown: unknown): unknown {
  if (thrown instanceof ServiceError) {
    return new CliError('SERVER_ERROR', `${thrown.message}: ${messageOf(thrown.cause)}`, 1);
  }
  if (!(thrown instanceof SagaClientError)) return thrown;
  const { code, message } = thrown;
  const hint = message.includes(RUN_QUEUE)
    ? '\n"sagaloop run" began this saga: run it again with the same --id, which also takes --resume, --retry and --cancel.'
    : '';
  return new CliError(code, message + hint, code === 'INVALID_INPUT' || code === 'UNKNOWN_BLUEPRINT' ? 2 : 1);
}

export function sessionOver(
  connection: ConnectionLike,
  server: Server,
  dataConverter: DataConverter | undefined,
  options: ServerOptions,
): Session {
  const client = new Client({ connection, namespace: server.namespace, dataConverter });
  return {
    sagas: new SagaClient(client, { taskQueue: options.taskQueue }),
    server,
    suggest: (...words) => commandLine([...words, ...serverArguments(options)]),
  };
}

/** Asks for the namespace at once, so that a wrong address, key or name is told apart from a missing saga. */
export async function reach<C extends ConnectionLike>(server: Server, connect: () => C | Promise<C>): Promise<C> {
  const { namespace } = server;
  const { address } = server.connection;
  try {
    const connection = await connect();
    await connection.withDeadline(Date.now() + CONNECT_MS, () =>
      connection.workflowService.describeNamespace({ namespace }),
    );
    return connection;
  } catch (thrown) {
    if (isGrpcServiceError(thrown) && (thrown.code as number) === GRPC_NOT_FOUND) {
      throw new CliError('NO_SERVER', `Temporal at ${address} has no namespace "${namespace}".`, 1);
    }
    throw new CliError('NO_SERVER', `Cannot reach Temporal at ${address}: ${plainCause(thrown)}`, 1);
  }
}

/** The two gRPC libraries each bury the commonest cause in their own way. */
function plainCause(thrown: unknown): string {
  const message = messageOf(thrown);
  return /ECONNREFUSED|ConnectionRefused/.test(message) ? 'nothing listens there.' : message;
}
