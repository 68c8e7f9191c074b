import type { CatalogTable, ColumnType, Dialect } from "@spangate/sql";
import type { ColumnType as KyselyColumn } from "kysely";
import type { IsoTime } from "./iso-time.ts";
import type { Json, Time } from "./values.ts";

/** What a declaration needs to write SQL that is right on every backend. The row is aliased `t`. */
export interface Spelling {
  readonly dialect: Dialect;
  /** Whether the tables are Phoenix's own, and so lack our added columns. */
  readonly attached: boolean;
  /** A physical table, quoted and qualified. */
  table(name: string): string;
  /** Milliseconds between two times, exact to the microsecond. */
  millisBetween(start: string, end: string): string;
  /** The value at a path of a JSON column, as text. */
  jsonText(column: string, ...path: string[]): string;
  /** Goes after a table's alias, and holds the planner to the index on these columns, on a database that can be told. */
  indexedBy(table: string, ...columns: string[]): string;
}

export type SqlText = (sql: Spelling) => string;

export interface ColumnFacts {
  readonly type: ColumnType;
  readonly note?: string;
  readonly nullable?: boolean;
  readonly hidden?: boolean;
  readonly added?: boolean;
  readonly heavy?: boolean;
  readonly dottedKeys?: boolean;
  readonly indexedAfter?: readonly (readonly string[])[];
  /** Gives a column that is not stored in the table. */
  readonly computed?: SqlText;
  /** Gives the column in an attached Phoenix database. */
  readonly inPhoenix?: SqlText;
}

/** One column's facts, and its types when it is read and written. */
export class Column<Read = unknown, Write = unknown, Stored extends boolean = boolean> {
  declare readonly types: { read: Read; write: Write; stored: Stored };
  readonly facts: ColumnFacts;

  constructor(facts: ColumnFacts) {
    this.facts = facts;
  }

  nullable(): Column<Read | null, Write | null | undefined, Stored> {
    return new Column({ ...this.facts, nullable: true });
  }

  /** The database has a default, so an insert may leave it out. */
  defaulted(): Column<Read, Write | undefined, Stored> {
    return new Column(this.facts);
  }

  /** For a time that is never null: the columns that come before it in each index that the guard may count by. */
  indexedAfter(...indexedAfter: string[][]): Column<Read, Write, Stored> {
    return new Column({ ...this.facts, indexedAfter });
  }

  /** Out of reach of agent SQL. */
  hidden(): Column<Read, Write, Stored> {
    return new Column({ ...this.facts, hidden: true });
  }

  /** Not in Phoenix's table. When attached it is `inPhoenix`, else its computed form, else unavailable. */
  added(inPhoenix?: SqlText): Column<Read, Write, Stored> {
    return new Column({ ...this.facts, added: true, inPhoenix });
  }

  /** Not stored: agent SQL and `store.relation` see it, and `store.db` does not. */
  computed(computed: SqlText, facts?: Pick<ColumnFacts, "heavy" | "dottedKeys">): Column<Read, never, false> {
    return new Column({ ...this.facts, ...facts, computed });
  }
}

type Stored<Read, Write = Read> = Column<Read, Write, true>;

/** Each takes the note that `describeSqlSchema` shows. */
export const column = {
  id: (note?: string): Stored<number, number | undefined> => new Column({ type: "integer", note }),
  integer: (note?: string): Stored<number> => new Column({ type: "integer", note }),
  real: (note?: string): Stored<number> => new Column({ type: "real", note }),
  text: <Text extends string = string>(note?: string): Stored<NoInfer<Text>> => new Column({ type: "text", note }),
  boolean: (note?: string): Stored<boolean> => new Column({ type: "boolean", note }),
  time: (note?: string): Stored<IsoTime, Time> => new Column({ type: "time", note }),
  /** A time that defaults to the moment of the insert. */
  now: (note?: string): Stored<IsoTime, Time | undefined> => new Column({ type: "time", note }),
  json: <Value = unknown>(note?: string): Stored<NoInfer<Value>, Json<NoInfer<Value>>> =>
    new Column({ type: "json", note }),
  bytes: (note?: string): Stored<Uint8Array> => new Column({ type: "blob", note }),
};

export interface Table {
  readonly area: string;
  readonly note: string;
  /**
   * - `phoenix`: Phoenix has it too, so an attached database is read in its place. Use `store.db`.
   * - `spangate`: ours alone, kept beside those tables, and absent when attached. Use `store.db`.
   * - `state`: ours alone, and writable even when attached. Use `store.state`; it cannot refer to the other two.
   */
  readonly origin: "phoenix" | "spangate" | "state";
  /** Out of reach of agent SQL. Every table that holds a secret is. */
  readonly hidden?: boolean;
  /** Keeps the rows `t` of the projects in `names`, a bracketed list. Without it, a limited caller is shut out. */
  readonly inProjects?: (names: string, sql: Spelling) => string;
  /** The column that holds the caller's id, where rows are private to their owner. */
  readonly ownerColumn?: string;
  /** Lets the guard drop a join to this parent, so the writer must keep each copy equal to its original. */
  readonly parent?: CatalogTable["parent"];
  readonly columns: Readonly<Record<string, Column>>;
}

export type Tables = Readonly<Record<string, Table>>;

/** The stored columns, as Kysely's table type. */
export type StoredRow<T extends Table, C extends Table["columns"] = T["columns"]> = {
  -readonly [Name in keyof C as C[Name]["types"]["stored"] extends true ? Name : never]: KyselyColumn<
    C[Name]["types"]["read"],
    C[Name]["types"]["write"],
    C[Name]["types"]["write"]
  >;
};

/** Every column as it is read, the computed ones included. */
export type FullRow<T extends Table> = {
  -readonly [Name in keyof T["columns"]]: T["columns"][Name]["types"]["read"];
};
