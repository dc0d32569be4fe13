import { fork } from 'node:child_process';
import { once } from 'node:events';
import { load } from '../../support/load.js';

/** Starts a server for each of `{ name: options }`, gives them to `work` by name, and ends them. */
export async function withServers(wanted, work) {
  const servers = Object.entries(wanted).map(([name, options]) => [name, new Server(options)]);
  try {
    await Promise.all(servers.map(([, server]) => server.start()));
    return await work(Object.fromEntries(servers));
  } finally {
    await Promise.all(servers.map(([, server]) => server.stop()));
  }
}

class Server {
  constructor(options) {
    this.name = options.contender;
    this.child = fork(new URL('server.js', import.meta.url), [JSON.stringify(options)], {
      env: { ...process.env, NODE_ENV: 'production' },
      stdio: ['ignore', 2, 2, 'ipc'],
    });
    this.exited = once(this.child, 'exit');
  }

  async start() {
    this.port = await this.#message();
  }

  /** Microseconds of the process's CPU time, in all its threads, for each request. */
  async cpuPerRequest(request, plan) {
    const before = await this.#cpu();
    await load(this.port, request, plan);
    return ((await this.#cpu()) - before) / plan.count;
  }

  async requestsPerSecond(request, plan) {
    return plan.count / (await load(this.port, request, plan));
  }

  async stop() {
    if (this.child.connected) this.child.disconnect();
    await this.exited;
  }

  async #cpu() {
    this.child.send('cpu');
    const { user, system } = await this.#message();
    return user + system;
  }

  async #message() {
    const message = await Promise.race([once(this.child, 'message'), this.exited.then(() => {})]);
    if (!message) throw new Error(`The ${this.name} server has ended.`);
    return message[0];
  }
}
