const [FIRST, SECOND] = [Symbol('spare'), Symbol('spare')];

/**
 * Has V8 keep an object's properties in a table, which nothing else can observe. Express changes
 * the prototype of each request and response. From then on V8 makes a new hidden class for every
 * property that is added, and looks every property up afresh after it. Tables share one class.
 */
export function loosen(object: object): void {
  const loose = object as Record<symbol, unknown>;
  loose[FIRST] = true;
  loose[SECOND] = true;
  // In this order, since to delete the latest property only undoes its addition.
  delete loose[FIRST];
  delete loose[SECOND];
}
