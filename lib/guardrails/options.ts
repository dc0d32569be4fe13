/** Throws unless `options` is an object that has only known keys. */
export function checkOptionNames(owner: string, options: unknown, known: string[]): void {
  if (Object.prototype.toString.call(options) !== '[object Object]') {
    throw new TypeError(`${owner}: the options must be an object with ${known.join(' or ')}.`);
  }
  const unknown = Object.keys(options as object).find((key) => !known.includes(key));
  if (unknown !== undefined) {
    throw new TypeError(`${owner}: unknown option '${unknown}'. Use ${known.join(' or ')}.`);
  }
}
