export type Dialect = "sqlite" | "postgres";

export type ColumnType = "integer" | "real" | "text" | "boolean" | "time" | "json" | "blob";

export interface CatalogColumn {
  readonly name: string;
  readonly type: ColumnType;
  readonly note?: string;
  /** SQL that gives the value from the physical row, which is aliased `t`. Absent when it is the column `t.name`. */
  readonly expression?: string;
  /** Not in Phoenix's schema, so the name resolves after Phoenix's columns and after select aliases. */
  readonly added?: boolean;
  readonly neverNull?: boolean;
  /** Read from a side table, so it is worth reading only for the rows that are returned. */
  readonly heavy?: boolean;
  /** Nested JSON in which a dotted key such as `llm.model_name` means a path. */
  readonly dottedKeys?: boolean;
  /** For a time that is never null: each list of columns, perhaps empty, that an index has just before it. */
  readonly indexedAfter?: readonly (readonly string[])[];
  /** Why this database cannot give the column, and what to do. Naming it is refused, and `*` leaves it out. */
  readonly unavailable?: string;
}

export interface CatalogTable {
  readonly name: string;
  readonly area: string;
  readonly note: string;
  /** The physical table as SQL, quoted and qualified. */
  readonly source: string;
  readonly columns: readonly CatalogColumn[];
  /**
   * A predicate that keeps the rows `t` of the projects in `names`, a bracketed SQL list of text.
   * A table without one is closed to a viewer who is limited to some projects.
   */
  readonly inProjects?: (names: string) => string;
  /** The physical column that holds the owning caller's id, in a table whose rows are private to their owner. */
  readonly ownerColumn?: string;
  /** The table in which each row has exactly one parent, and for some of its columns, the one here that is always equal. */
  readonly parent?: {
    readonly table: string;
    readonly copies: { readonly id: string; readonly [column: string]: string };
  };
}

/** Everything that agent SQL may read in one database. The guard and `describeSqlSchema` both read it. */
export interface SqlCatalog {
  readonly dialect: Dialect;
  readonly tables: readonly CatalogTable[];
}
