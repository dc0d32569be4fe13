import type { Provider } from '@nestjs/common';
import { Database } from '../../storage/index.js';
import { ExchangeStore, ThreadStore } from '../../storage/threads/index.js';
import { Memory } from './memory.js';
import { Summaries } from './summaries.js';

/** What agents' memory needs from the container. */
export const MEMORY_PROVIDERS: Provider[] = [
  ...[ThreadStore, ExchangeStore].map((Store) => ({
    provide: Store,
    inject: [Database],
    useFactory: (database: Database) => new Store(database),
  })),
  Summaries,
  Memory,
];
