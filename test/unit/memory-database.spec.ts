import { memoryDatabase } from '../../src/testing/index.js';

it('gives a driver that TypeORM can call with new or without', () => {
  const { driver: Driver }: any = memoryDatabase();
  for (const database of [new Driver(':memory:'), Driver(':memory:')]) {
    expect(database.prepare('SELECT 1 + 1 AS sum').all()).toEqual([{ sum: 2 }]);
    database.close();
  }
});
