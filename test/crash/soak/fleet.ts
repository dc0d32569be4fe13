import { setTimeout as pause } from 'node:timers/promises';
import type { Cluster } from '../harness/cluster.js';
import type { Replica } from '../harness/replica.js';

/** A whole number from `low` up to, but not including, `high`. */
export const between = (low, high) => low + Math.floor(Math.random() * (high - low));

/** Replicas that are killed at random and replaced. */
export class Fleet {
  kills = 0;
  private boots = 0;
  private readonly replicas: Replica[] = [];

  constructor(
    private readonly cluster: Cluster,
    private readonly deadline: number,
  ) {}

  get hasTime() {
    return Date.now() < this.deadline;
  }

  async open(size) {
    this.cluster.preload(size);
    while (this.replicas.length < size) this.replicas.push(await this.boot());
  }

  async killWhile(condition) {
    while (condition() && this.hasTime) {
      this.cluster.preload(1);
      await pause(between(100, 1000));
      const victim = between(0, this.replicas.length);
      await this.replicas[victim]!.kill();
      this.kills++;
      this.replicas[victim] = await this.boot();
    }
  }

  /** Does `work` on any replica, and on another if that one is killed under it. */
  async onAny(work) {
    for (;;) {
      try {
        return await work(this.replicas[between(0, this.replicas.length)]);
      } catch (error: any) {
        if (!this.hasTime || !error.message.includes('The process has ended')) throw error;
        await pause(20);
      }
    }
  }

  private boot() {
    return this.cluster.boot(`replica ${++this.boots}`, { workflows: { lease: '2s' } });
  }
}
