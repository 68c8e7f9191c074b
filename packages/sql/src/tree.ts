import type { CatalogTable, ColumnType } from "./catalog.ts";

/** What the guard knows of a value. Absent where it cannot tell. */
export type ValueType =
  | ColumnType
  | "null"
  | "date"
  /** On SQLite, text such as `01:30:00` or `2025-07`, which is neither a whole time nor a number. */
  | "interval"
  /** SQLite text that holds a time in some form other than the stored one. */
  | "timeText"
  /** SQLite text that holds a number, as `strftime('%H', …)` gives. */
  | "digits"
  /** A value taken out of JSON by `->>`: text on PostgreSQL, and of any type on SQLite. */
  | "extracted";

/** `origin` is the Unix time at which one bucket starts. `months` divides a year. */
export type Width = { readonly seconds: number; readonly origin: number } | { readonly months: number };

export interface Bucket {
  readonly width: Width;
  readonly time: Expr;
}

export interface Typed {
  /** The call of `time_bucket` that this expression spells out. */
  readonly bucket?: Bucket;
  readonly type?: ValueType;
  /** A stored column that has a value in every row of a FROM without outer joins. */
  readonly neverNull?: boolean;
  /** JSON in which a dotted key means a path. */
  readonly dotted?: boolean;
  /** A number that was cast to NUMERIC, or is computed from one. */
  readonly decimal?: boolean;
}

export interface Column extends Typed {
  readonly kind: "column";
  readonly table?: string;
  readonly name: string;
}

/** Prefix with one argument, else infix. `BETWEEN` and `LIKE … ESCAPE` have three. */
export interface Operator extends Typed {
  readonly kind: "operator";
  readonly op: string;
  readonly args: readonly Expr[];
  readonly quantifier?: "ANY" | "ALL";
}

export interface Call extends Typed {
  readonly kind: "call";
  readonly name: string;
  readonly args: readonly Expr[];
  readonly star?: boolean;
  readonly distinct?: boolean;
  readonly orderBy?: readonly SortKey[];
  readonly withinGroup?: boolean;
  readonly filter?: Expr;
  readonly over?: Window | string;
}

export interface Case extends Typed {
  readonly kind: "case";
  readonly base?: Expr;
  readonly tests: readonly Expr[];
  /** One more than `tests` when there is an ELSE. */
  readonly results: readonly Expr[];
}

export interface Cast extends Typed {
  readonly kind: "cast";
  readonly value: Expr;
  readonly to: string;
  readonly size?: readonly number[];
  readonly array?: boolean;
}

export interface List extends Typed {
  readonly kind: "list";
  readonly form: "" | "ROW" | "ARRAY" | "ROLLUP" | "CUBE" | "GROUPING SETS";
  readonly args: readonly Expr[];
}

export interface Subquery extends Typed {
  readonly kind: "subquery";
  readonly form: "" | "EXISTS" | "ARRAY";
  readonly query: Query;
  /** Of each column. */
  readonly types?: readonly (ValueType | undefined)[];
}

/** Both parsers' trees are read into this one, which can hold nothing but a read. */
export type Expr =
  | Column
  | Operator
  | Call
  | Case
  | Cast
  | List
  | Subquery
  /** A number, a blob or a keyword such as NULL, spelled by the reader and never by the agent. */
  | (Typed & { readonly kind: "literal"; readonly text: string })
  | (Typed & { readonly kind: "string"; readonly value: string })
  | (Typed & { readonly kind: "param"; readonly index: number })
  | (Typed & { readonly kind: "collate"; readonly value: Expr; readonly collation: string })
  | (Typed & {
      readonly kind: "subscript";
      readonly value: Expr;
      readonly slice?: boolean;
      readonly lower?: Expr;
      readonly upper?: Expr;
    });

export interface SortKey {
  readonly expr: Expr;
  readonly descending?: boolean;
  readonly nulls?: "FIRST" | "LAST";
}

export interface FrameBound {
  readonly offset?: Expr;
  readonly edge: string;
}

export interface Window {
  readonly base?: string;
  readonly partitionBy: readonly Expr[];
  readonly orderBy: readonly SortKey[];
  readonly frame?: { readonly unit: string; readonly bounds: readonly FrameBound[]; readonly exclude?: string };
}

export interface Item {
  readonly kind: "item";
  expr: Expr;
  readonly alias?: string;
  /** The name that the engine would give it without an alias. */
  readonly label?: string;
}

export interface Select {
  readonly kind: "select";
  readonly distinct?: boolean;
  readonly distinctOn?: readonly Expr[];
  readonly items: readonly (Item | { readonly kind: "star"; readonly table?: string })[];
  readonly from?: From;
  readonly where?: Expr;
  readonly groupBy: readonly Expr[];
  readonly having?: Expr;
  readonly windows: readonly { readonly name: string; readonly window: Window }[];
}

export interface Compound {
  readonly kind: "compound";
  readonly op: string;
  readonly parts: readonly Query[];
}

export interface Values {
  readonly kind: "values";
  readonly rows: readonly (readonly Expr[])[];
}

export interface Cte {
  readonly name: string;
  readonly columns?: readonly string[];
  readonly materialized?: "MATERIALIZED" | "NOT MATERIALIZED";
  readonly query: Query;
}

export interface Query {
  readonly ctes?: readonly Cte[];
  readonly recursive?: boolean;
  body: Select | Compound | Values;
  orderBy: readonly SortKey[];
  limit?: Expr;
  offset?: Expr;
  withTies?: boolean;
}

/** One reference to a catalog table, and what the statement needs of it. */
export interface TableRead {
  readonly table: CatalogTable;
  readonly columns: Set<string>;
  /** Conditions on the physical row `t` that cannot fail, and so may run beside the caller's scope. */
  readonly filters: Expr[];
  /** Looks up rows by ids that a scoped read gave, so it needs no scope of its own. */
  readonly byScopedId?: boolean;
}

interface Aliased {
  readonly alias?: string;
  readonly columns?: readonly string[];
}

export interface TableRef extends Aliased {
  readonly kind: "table";
  readonly schema?: string;
  readonly name: string;
  readonly read?: TableRead;
}

export interface Derived extends Aliased {
  readonly kind: "derived";
  readonly query: Query;
  readonly lateral?: boolean;
}

export interface TableCall extends Aliased {
  readonly kind: "function";
  readonly name: string;
  readonly args: readonly Expr[];
  readonly ordinality?: boolean;
}

export interface Join {
  readonly kind: "join";
  readonly op: "," | "JOIN" | "CROSS JOIN" | "LEFT JOIN" | "RIGHT JOIN" | "FULL JOIN";
  readonly left: From;
  readonly right: From;
  readonly natural?: boolean;
  readonly using?: readonly string[];
  on?: Expr;
}

export type From = TableRef | Derived | TableCall | Join;
