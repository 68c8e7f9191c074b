import { type FileHandle, open, unlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";

/** A private file without a name, so that nothing is left however the process ends. */
export async function scratchFile(): Promise<FileHandle> {
  const path = join(tmpdir(), `spangate-${crypto.randomUUID()}`);
  const file = await open(path, "wx+", 0o600);
  await unlink(path);
  return file;
}

/** Holds spans on disk while the resource that they belong to is still to come. */
export class Backlog<Piece> implements AsyncDisposable {
  #file: FileHandle | undefined;
  readonly #lengths: number[] = [];

  async add(piece: Piece): Promise<void> {
    this.#file ??= await scratchFile();
    const bytes = serialize(piece);
    await this.#file.appendFile(bytes);
    this.#lengths.push(bytes.length);
  }

  async *pieces(): AsyncGenerator<Piece> {
    if (!this.#file) return;
    let position = 0;
    for (const length of this.#lengths) {
      const { buffer } = await this.#file.read(Buffer.alloc(length), 0, length, position);
      yield deserialize(buffer);
      position += length;
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#file?.close();
  }
}
