import { sql } from "kysely";
import type { Store } from "./store.ts";

export interface ForeignKey {
  readonly column: string;
  readonly parent: string;
  /** The column that it refers to, as `table.column`. */
  readonly target: string;
}

/** What the database itself enforces on a table. Partial indexes and those on expressions are left out. */
export interface Structure {
  readonly primaryKey: readonly string[];
  readonly unique: readonly (readonly string[])[];
  readonly foreignKeys: readonly ForeignKey[];
}

interface Fact {
  readonly table: string;
  readonly kind: "primary" | "unique" | "foreign";
  /** Joined with commas. */
  readonly columns: string;
  readonly target: string;
}

const sqliteFacts = sql<Fact>`
  select m.name as "table", 'primary' as kind, group_concat(c.name order by c.pk) as columns, '' as target
    from pragma_table_list m, pragma_table_info(m.name) c where m.type = 'table' and c.pk > 0 group by m.name
  union all select m.name, 'unique', group_concat(c.name order by c.seqno), ''
    from pragma_table_list m, pragma_index_list(m.name) i, pragma_index_info(i.name) c
    where m.type = 'table' and i."unique" and i.origin <> 'pk' and not i.partial
    group by i.name having count(c.name) = count(*)
  union all select m.name, 'foreign', f."from", f."table" || '.' || f."to"
    from pragma_table_list m, pragma_foreign_key_list(m.name) f where m.type = 'table'`;

const postgresFacts = (schema: string | undefined): typeof sqliteFacts => sql<Fact>`
  select t.relname as "table", k.kind, k.target,
    (select string_agg(a.attname, ',' order by c.position) from unnest(k.numbers) with ordinality c(number, position)
      join pg_catalog.pg_attribute a on a.attrelid = t.oid and a.attnum = c.number) as columns
  from (
    select indrelid as owner, case when indisprimary then 'primary' else 'unique' end as kind,
      indkey::int2[] as numbers, '' as target
      from pg_catalog.pg_index where indisunique and indpred is null and indexprs is null
    union all select conrelid, 'foreign', conkey, p.relname || '.' || r.attname
      from pg_catalog.pg_constraint join pg_catalog.pg_class p on p.oid = confrelid
      join pg_catalog.pg_attribute r on r.attrelid = confrelid and r.attnum = confkey[1] where contype = 'f'
  ) k
  join pg_catalog.pg_class t on t.oid = k.owner
  join pg_catalog.pg_namespace n on n.oid = t.relnamespace where n.nspname = ${schema}`;

/** The keys of every table of the store. */
export async function readStructure({ db, dialect, location }: Store): Promise<Map<string, Structure>> {
  const { rows } = await (dialect === "sqlite" ? sqliteFacts : postgresFacts(location.schema)).execute(db);
  const structures = new Map<string, Structure>();
  for (const [table, facts] of Map.groupBy(rows, (fact) => fact.table)) {
    const sorted = facts.sort((a, b) => a.columns.localeCompare(b.columns));
    const { primary = [], unique = [], foreign = [] } = Object.groupBy(sorted, (fact) => fact.kind);
    structures.set(table, {
      primaryKey: primary[0]?.columns.split(",") ?? [],
      unique: unique.map((fact) => fact.columns.split(",")),
      foreignKeys: foreign.map(({ columns, target }) => ({
        column: columns,
        parent: target.replace(/\..*/, ""),
        target,
      })),
    });
  }
  return structures;
}
