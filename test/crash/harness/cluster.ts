import { buildFixture, startFixture } from '../../support/build-fixture.js';
import { createDatabase, dialect } from '../../support/database.js';
import { useSharedRedis } from './redis.js';
import { countByName, createEffectsTable, readEffects } from './effects.js';
import { Replica } from './replica.js';

/** The lease of a replica that is given no other, in milliseconds. */
export const LEASE = 1500;

/** Whether several processes may share the database. */
export const hasReplicas = dialect !== 'sqlite';

/** Whether runs are dispatched through BullMQ, so that any worker may get a new one. */
export const hasQueue = Boolean(process.env.TEST_REDIS_URL);

/** A database of its own, and the processes of one fixture that use it. */
export class Cluster {
  url = '';
  private outsideUrl = '';
  private file = '';
  private fleet?: object;
  private readonly connections: any[] = [];
  private readonly closers: any[] = [];
  private readonly spares: Promise<Replica>[] = [];

  /** `entry` is a file that calls `serve`. */
  constructor(private readonly entry = 'test/crash/fixture/main.ts') {}

  async open() {
    this.file = await buildFixture(this.entry);
    if (hasQueue) {
      const { options, clear } = useSharedRedis(process.env.TEST_REDIS_URL);
      this.fleet = options;
      this.closers.push(clear);
    }
    this.url = await this.addDatabase();
    // An open SQLite transaction would lock the steps of other runs out of the same file.
    this.outsideUrl = hasReplicas ? this.url : await this.addDatabase();
  }

  async close() {
    while (this.closers.length > 0) await this.closers.pop()();
  }

  /** Starts processes ahead of their boot. Loading modules is most of what a boot costs. */
  preload(count) {
    while (this.spares.length < count) this.spares.push(this.spawn());
  }

  /**
   * Boots a replica. `holds` is `true`, or the gates at which it stops; `workflows` are the
   * module's options; `url` replaces the database's. The fixture gets any others too.
   */
  async boot(name, { workflows, ...options }: any = {}) {
    const replica = await (this.spares.shift() ?? this.spawn());
    const { url, outsideUrl, fleet } = this;
    await replica.boot({
      name,
      url,
      outsideUrl,
      fleet,
      workflows: { lease: LEASE, ...workflows },
      ...options,
    });
    return replica;
  }

  query(sql) {
    return this.connections[0].query(sql);
  }

  /** The effects of the run with this tag, or of all runs. */
  async effects(tag?) {
    return (await readEffects(this.connections)).filter((effect) => !tag || effect.tag === tag);
  }

  async names(tag) {
    return (await this.effects(tag)).map(({ name }) => name);
  }

  async counts(tag) {
    return countByName(await this.effects(tag));
  }

  private spawn() {
    const starting = startFixture(this.file).then((process) => new Replica(process));
    const started = starting.catch(() => undefined);
    this.closers.push(async () => (await started)?.kill());
    return starting;
  }

  private async addDatabase() {
    const { url, drop } = await createDatabase();
    this.closers.push(drop);
    const connection = await createEffectsTable(url);
    this.connections.push(connection);
    this.closers.push(() => connection.destroy());
    return url;
  }
}
