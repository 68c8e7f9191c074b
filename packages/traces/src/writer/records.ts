import { type Backend, type RawBuilder, sql } from "@spangate/store";

type ColumnTypes<Row> = { readonly [Name in keyof Row]-?: "integer" | "real" | "text" | "boolean" };

/** Rows as a subquery to join with. Its text does not grow with their number, so it is prepared once. */
export function records<Row>(backend: Backend, types: ColumnTypes<Row>, rows: readonly Row[]): RawBuilder<Row> {
  const names = Object.keys(types) as (keyof Row & string)[];
  if (backend.dialect === "sqlite") {
    const columns = names.map((name, at) => `value ->> ${at} as "${name}"`).join(", ");
    const cells = JSON.stringify(rows.map((row) => names.map((name) => row[name])));
    return sql`(select ${sql.raw(columns)} from jsonb_each(${cells}))`;
  }
  const arrays = names.map((name) => {
    const type = backend.columnTypes[types[name]].replace(/(?= collate)|$/, "[]");
    return sql`${rows.map((row) => row[name])}::${sql.raw(type)}`;
  });
  return sql`(select * from unnest(${sql.join(arrays)}) as r(${sql.join(names.map((name) => sql.id(name)))}))`;
}
