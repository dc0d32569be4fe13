import type { ServeEra } from '../stdio/port.js';
import { Server2025 } from './server.js';

/** Serves a 2025 client on stdio. The connection is its session. */
export const serve: ServeEra = async (services, callerOf, port) => {
  const server = new Server2025(services, { callerOf, isLasting: true });
  await server.connect(port);
  return server;
};
