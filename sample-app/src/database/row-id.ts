const LARGEST_INTEGER = 2 ** 31 - 1;

/** Whether a row can have this id. PostgreSQL fails a query that looks for one that it cannot. */
export function isRowId(id: number): boolean {
  return Number.isInteger(id) && id >= 1 && id <= LARGEST_INTEGER;
}
