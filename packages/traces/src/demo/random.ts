import { createHash } from "node:crypto";

export interface Random {
  /** From `min` up to but not including `max`. */
  between(min: number, max: number): number;
  /** From `min` to `max`, both included. */
  int(min: number, max: number): number;
  chance(probability: number): boolean;
  pick<T>(items: readonly [T, ...T[]]): T;
  /** A log-normal value, which has the long tail of real latencies and lengths. */
  around(median: number, spread?: number): number;
  hex(bytes: 4 | 8 | 16): string;
}

/** Marsaglia's xorshift128. Its 128 bits of state keep the ids of a million spans, and of two seeds, apart. */
export function seededRandom(seed: number): Random {
  const state = createHash("sha256").update(String(seed)).digest();
  let [x, y, z, w] = [state.readInt32LE(0), state.readInt32LE(4), state.readInt32LE(8), state.readInt32LE(12)];
  const word = (): number => {
    const mixed = x ^ (x << 11);
    x = y;
    y = z;
    z = w;
    w = w ^ (w >>> 19) ^ mixed ^ (mixed >>> 8);
    return w >>> 0;
  };
  const between = (min: number, max: number): number => min + (word() / 2 ** 32) * (max - min);
  const int = (min: number, max: number): number => Math.floor(between(min, max + 1));
  const id = Buffer.alloc(16);
  return {
    between,
    int,
    chance: (probability) => between(0, 1) < probability,
    pick: (items) => items[int(0, items.length - 1)] ?? items[0],
    around: (median, spread = 0.45) => median * Math.exp(spread * (between(-1, 1) + between(-1, 1) + between(-1, 1))),
    hex(bytes) {
      for (let at = 0; at < bytes; at += 4) id.writeUInt32LE(word(), at);
      return id.toString("hex", 0, bytes);
    },
  };
}
