const NEWLINE = 10;

/** The lines of a stream. One that has more than `limit` bytes is dropped, and given as `undefined`. */
export async function* linesOf(
  input: AsyncIterable<Buffer>,
  limit: number,
): AsyncGenerator<Buffer | undefined> {
  let parts: Buffer[] = [];
  let size = 0;
  const keep = (part: Buffer) => {
    size += part.length;
    if (size <= limit) parts.push(part);
  };
  const take = () => {
    const line = size > limit ? undefined : Buffer.concat(parts);
    [parts, size] = [[], 0];
    return line;
  };
  for await (let chunk of input) {
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE)) {
      keep(chunk.subarray(0, end));
      chunk = chunk.subarray(end + 1);
      yield take();
    }
    keep(chunk);
  }
  if (size > 0) yield take();
}
