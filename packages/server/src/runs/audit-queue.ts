/** Records that wait for the database, within a bound on their memory. */
export interface AuditQueue<Entry> {
  get(id: string): Entry | undefined;
  /** Gives how many records were given up to make room: the oldest, and those of runs that wrote only as a last resort. */
  add(entries: Iterable<Entry>): number;
  takeAll(): Entry[];
  size(): { readonly runs: number; readonly bytes: number };
}

export interface Queued {
  readonly id: string;
  readonly bytes: number;
  /** The run could have changed something. */
  readonly wrote: boolean;
}

export function createAuditQueue<Entry extends Queued>(mostBytes: number): AuditQueue<Entry> {
  const [reads, writes] = [new Map<string, Entry>(), new Map<string, Entry>()];
  let bytes = 0;
  return {
    get: (id) => reads.get(id) ?? writes.get(id),
    add(entries) {
      for (const entry of entries) {
        (entry.wrote ? writes : reads).set(entry.id, entry);
        bytes += entry.bytes;
      }
      let dropped = 0;
      for (const kind of [reads, writes]) {
        for (const entry of kind.values()) {
          if (bytes <= mostBytes) return dropped;
          kind.delete(entry.id);
          bytes -= entry.bytes;
          dropped++;
        }
      }
      return dropped;
    },
    takeAll() {
      const all = [...reads.values(), ...writes.values()];
      reads.clear();
      writes.clear();
      bytes = 0;
      return all;
    },
    size: () => ({ runs: reads.size + writes.size, bytes }),
  };
}
