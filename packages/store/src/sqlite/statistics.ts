import type { SqliteHandle } from "./handle.ts";

/** Looks at every table. The lowest bit would only list what is due. */
const optimize = 0x10002;

/**
 * Entries read of each index. SQLite's usual 2,000 makes a project look that small, and the planner then scans the
 * project once for each row of a join instead of building an index for it.
 */
const sample = 100_000;

/** Analyses the tables that have grown or shrunk tenfold, in a time that is bounded at any size. */
export function refreshStatistics(writer: SqliteHandle): void {
  if (writer.run(`pragma optimize = ${optimize | 1}`).rows.length === 0) return;
  writer.run("begin immediate");
  try {
    writer.database.exec(`pragma analysis_limit = ${sample}; pragma optimize = ${optimize}`);
    // Other connections read statistics only when the schema changes, so it is made to.
    writer.database.exec("create view analysed as select 1; drop view analysed; commit");
  } finally {
    if (writer.database.isTransaction) writer.run("rollback");
  }
}
