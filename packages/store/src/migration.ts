import type { Dialect } from "@spangate/sql";
import { type ColumnDefinitionBuilder, type CreateTableBuilder, type Kysely, sql } from "kysely";
import { type Backend, indexName, type StorageType } from "./backend.ts";

/** A type, with `?` if it may be null. `id` is a generated primary key, and `now` a time that defaults to the insert's. */
type TypeSpec = StorageType | `${StorageType}?` | "id" | "now";

export type ColumnSpec = TypeSpec | readonly [TypeSpec, (column: ColumnDefinitionBuilder) => ColumnDefinitionBuilder];

export interface TableOptions {
  readonly primaryKey?: readonly string[];
  readonly unique?: readonly (readonly string[])[];
  /** Each a list of columns, which may end in ` desc`. */
  readonly indexes?: readonly (readonly string[])[];
}

export interface IndexOptions {
  readonly unique?: boolean;
  /** SQL for a partial index. */
  readonly where?: string;
}

/** What a migration works with. It runs in one transaction, and never imports the live table declarations. */
export interface Schema {
  readonly dialect: Dialect;
  /** For whatever the helpers do not cover. Raw SQL names a table with `backend.table(name)`. */
  readonly db: Kysely<unknown>;
  readonly backend: Backend;
  createTable(name: string, columns: Readonly<Record<string, ColumnSpec>>, options?: TableOptions): Promise<void>;
  createIndex(table: string, columns: readonly string[], options?: IndexOptions): Promise<void>;
}

export type Migration = (schema: Schema) => Promise<void>;

/** A foreign key to `table.id`, or to `table.column` if written so. Index it if its parent is ever deleted. */
export function references(
  target: string,
  onDelete: "cascade" | "set null" | "restrict" = "cascade",
  type: TypeSpec = onDelete === "set null" ? "integer?" : "integer",
): ColumnSpec {
  return [type, (column) => column.references(target.includes(".") ? target : `${target}.id`).onDelete(onDelete)];
}

export function withDefault(type: TypeSpec, value: string | number | boolean): ColumnSpec {
  return [type, (column) => column.defaultTo(value)];
}

function addColumn(
  table: CreateTableBuilder<string>,
  backend: Backend,
  name: string,
  spec: ColumnSpec,
): CreateTableBuilder<string> {
  const [type, refine] = typeof spec === "string" ? [spec] : spec;
  if (type === "id") return table.addColumn(name, sql.raw(backend.idColumn));
  const storage = (type === "now" ? "time" : type.replace("?", "")) as StorageType;
  return table.addColumn(name, sql.raw(backend.columnTypes[storage]), (plain) => {
    const checked = type.endsWith("?") ? plain : plain.notNull();
    const column = type === "now" ? checked.defaultTo(sql.raw(`(${backend.now})`)) : checked;
    return refine ? refine(column) : column;
  });
}

export function createSchema(db: Kysely<unknown>, backend: Backend): Schema {
  async function createIndex(table: string, columns: readonly string[], options: IndexOptions = {}): Promise<void> {
    const name = indexName(table, columns);
    const kind = options.unique ? "unique index" : "index";
    const keys = columns.map((key) => key.replace(/^\w+(?= desc$|$)/, '"$&"')).join(", ");
    const where = options.where ? ` where ${options.where}` : "";
    // SQLite takes no schema on the table of an index.
    const target = backend.table(table).replace(/^main\./, "");
    await sql.raw(`create ${kind} "${name}" on ${target} (${keys})${where}`).execute(db);
  }
  return {
    dialect: backend.dialect,
    db,
    backend,
    createIndex,
    async createTable(name, columns, { primaryKey, unique = [], indexes = [] } = {}) {
      let table: CreateTableBuilder<string> = db.schema.createTable(name);
      for (const [column, spec] of Object.entries(columns)) table = addColumn(table, backend, column, spec);
      if (primaryKey) table = table.addPrimaryKeyConstraint(`${name}_key`, primaryKey as never[]);
      await table.execute();
      for (const keys of unique) await createIndex(name, keys, { unique: true });
      for (const keys of indexes) await createIndex(name, keys);
    },
  };
}
