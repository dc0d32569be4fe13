import type { Readable } from 'node:stream';
import { BUSY, type Rejection, SMALL_MESSAGE } from '../message.budget.js';
import { messageBytes, tooLarge } from '../messages.js';

const MEBIBYTE = 1024 * 1024;
/** For all the large bodies that have not been parsed yet. They are outside the heap. */
const CAPACITY = 128 * MEBIBYTE;
/** A refused body is read on and dropped, so that its sender gets the answer and no reset. */
const MAX_DROPPED = 64 * MEBIBYTE;

/** Receives the bytes of request bodies, within a limit for each and one for all. */
export class BodyCollector {
  private held = 0;
  /** What refuses each large body that is still arriving, oldest first. */
  private readonly arriving = new Set<(rejection: Rejection) => void>();

  constructor(private readonly argumentBytes: number) {}

  /** Gives a body to `use`, and counts it as held until that has finished. */
  async collect<T>(stream: Readable, use: (body: Buffer | Rejection) => Promise<T>): Promise<T> {
    const limit = messageBytes(this.argumentBytes);
    const chunks: Buffer[] = [];
    let size = 0;
    let counted = 0;
    let rejection: Rejection | undefined;
    const drop = (reason?: Rejection) => {
      rejection = reason;
      this.arriving.delete(drop);
      this.held -= counted;
      chunks.length = counted = 0;
    };
    stream.on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (size > limit + MAX_DROPPED) stream.destroy(new Error('The request is too large.'));
      if (size > limit) drop({ status: 413, message: tooLarge(this.argumentBytes) });
      if (rejection) return;
      chunks.push(chunk);
      if (size <= SMALL_MESSAGE) return;
      this.held += size - counted;
      counted = size;
      this.arriving.add(drop);
      this.makeRoom(Math.max(CAPACITY, 2 * limit));
    });
    try {
      await new Promise((resolve, reject) => stream.on('end', resolve).on('error', reject));
      this.arriving.delete(drop);
      return await use(
        rejection ?? (chunks.length === 1 ? chunks.pop()! : Buffer.concat(chunks.splice(0))),
      );
    } finally {
      drop(BUSY);
    }
  }

  // The oldest give way, so that senders who never finish cannot keep others out.
  private makeRoom(capacity: number): void {
    for (const drop of this.arriving) {
      if (this.held <= capacity) return;
      drop(BUSY);
    }
  }
}
