/** A source that cannot be described as JSON Schema. */
export class SchemaError extends Error {
  override readonly name = 'SchemaError';

  /** Every fault found, each naming its place and the fix. */
  readonly problems: string[];

  constructor(problems: Iterable<string>) {
    const distinct = [...new Set(problems)];
    super(distinct.join('\n'));
    this.problems = distinct;
  }
}
