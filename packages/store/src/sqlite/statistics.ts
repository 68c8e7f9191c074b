import type { SqliteHandle } from "./handle.ts";

/** Every table, with a bounded sample of each index. The lowest bit only lists what would be done. */
const optimize = 0x10012;

/** Analyses the tables that have grown or shrunk tenfold, which takes milliseconds at any size. */
export function refreshStatistics(writer: SqliteHandle): void {
  if (writer.run(`pragma optimize = ${optimize | 1}`).rows.length === 0) return;
  writer.run("begin immediate");
  try {
    // Other connections read statistics only when the schema changes, so it is made to.
    writer.database.exec(`pragma optimize = ${optimize}; create view analysed as select 1; drop view analysed; commit`);
  } finally {
    if (writer.database.isTransaction) writer.run("rollback");
  }
}
