import type { Queue, Worker } from 'bullmq';
import type { Redis } from 'ioredis';
import { bullMqModule } from './bullmq-options.js';

/** What the module uses of its optional peers. */
export interface Peers {
  Queue: typeof Queue;
  Worker: typeof Worker;
  Redis: typeof Redis;
}

/** Loads them, or fails the boot. */
export async function loadPeers(): Promise<Peers> {
  try {
    const { Redis } = await import('ioredis');
    const { Queue, Worker } = await import('bullmq');
    return { Queue, Worker, Redis };
  } catch (error) {
    if (String((error as NodeJS.ErrnoException).code).endsWith('MODULE_NOT_FOUND'))
      bullMqModule.refuse(['it needs bullmq and ioredis. Run: npm install bullmq ioredis']);
    throw error;
  }
}
