/** A fault that ends the reading of one file. `place` is a line or a byte. */
export class BadFile extends Error {
  readonly place: string | undefined;

  constructor(message: string, place?: string) {
    super(message);
    this.place = place;
  }
}

/** A value up to this size is parsed at once. A larger one is taken apart, which keeps memory constant. */
export const windowBytes = 2 * 1024 * 1024;

export interface ReadLimits {
  readonly windowBytes: number;
  /** The most that may be held of something that cannot be taken apart, such as one span. */
  readonly maxBytes: number;
}

export function tooLarge({ maxBytes }: ReadLimits, place: string): BadFile {
  return new BadFile(
    `one span or value is larger than limits.otlpBytes (${maxBytes}); raise that limit to read it`,
    place,
  );
}

/** Chunks of a file, with as much look-ahead as its reader asks for. */
export class ByteStream implements AsyncDisposable {
  /** Read but not yet taken. */
  bytes: Buffer = Buffer.alloc(0);
  offset = 0;
  line = 1;
  ended = false;
  /** Why the chunks stopped early. What came before is still given out. */
  failure: unknown;
  readonly #chunks: AsyncIterator<Uint8Array>;

  constructor(chunks: AsyncIterable<Uint8Array>) {
    this.#chunks = chunks[Symbol.asyncIterator]();
  }

  /** Reads on until `length` bytes are at hand, and says whether there were that many. */
  async fill(length: number): Promise<boolean> {
    const parts: Uint8Array[] = [this.bytes];
    let held = this.bytes.length;
    while (held < length && !this.ended) {
      const next = await this.#chunks.next().catch((error: unknown) => {
        this.failure = error;
        return { done: true } as const;
      });
      if (next.done) this.ended = true;
      else {
        parts.push(next.value);
        held += next.value.length;
      }
    }
    if (parts.length > 1) this.bytes = Buffer.concat(parts);
    return held >= length;
  }

  /** Reads on until `find` gives a position, or gives -1 at the end or after `most` bytes. */
  async search(find: (bytes: Buffer) => number, most: number): Promise<number> {
    for (;;) {
      const found = find(this.bytes.subarray(0, most));
      if (found !== -1 || this.ended || this.bytes.length >= most) return found;
      await this.fill(Math.min(most, this.bytes.length * 2 + 1));
    }
  }

  take(length: number): Buffer {
    const taken = this.bytes.subarray(0, length);
    this.bytes = this.bytes.subarray(length);
    this.offset += taken.length;
    return taken;
  }

  /** As `take`, and keeps count of lines. */
  takeText(length: number): Buffer {
    const taken = this.take(length);
    for (let at = taken.indexOf(0x0a); at !== -1; at = taken.indexOf(0x0a, at + 1)) this.line++;
    return taken;
  }

  async *rest(): AsyncGenerator<Buffer> {
    while (await this.fill(1)) yield this.take(this.bytes.length);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#chunks.return?.();
  }
}
