import type { Dialect } from "./catalog.ts";
import type { ValueType } from "./tree.ts";

/** A type, or that of the first argument, or the one that all arguments share. */
export type Returns = ValueType | "first" | "shared" | "unknown";

type Listing = Partial<Record<Returns, string>>;

const listed = (...listings: Listing[]): ReadonlyMap<string, Returns> =>
  new Map(
    listings.flatMap((listing) =>
      Object.entries(listing).flatMap(([returns, names]) =>
        names.split(/\s+/).map((name) => [name, returns as Returns] as const),
      ),
    ),
  );

const everywhere: Listing = {
  integer: "count length octet_length row_number rank dense_rank ntile json_array_length",
  real: `percentile median percent_rank cume_dist random round trunc ceil ceiling floor sign mod pow power sqrt exp ln log
    log10 pi sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh degrees radians`,
  text: "lower upper ltrim rtrim replace substr substring concat concat_ws format string_agg",
  first: "nullif lag lead first_value last_value nth_value",
  shared: "coalesce min max",
  unknown: "sum avg abs",
  time: "time_bucket",
  date: "date",
};

/** The functions that an agent may call. None reads or changes anything but its arguments. */
export const functions: Record<Dialect, ReadonlyMap<string, Returns>> = {
  sqlite: listed(everywhere, {
    integer: "instr unicode json_error_position",
    real: "sum avg abs total log2 julianday unixepoch percentile_cont percentile_disc",
    text: "trim printf char hex quote typeof unistr soundex group_concat json_type json_pretty strftime",
    interval: "time timediff",
    boolean: "like glob json_valid",
    json: `json json_array json_object json_quote json_group_array json_group_object json_insert json_replace json_set
      json_remove json_patch`,
    blob: "unhex",
    timeText: "datetime",
    extracted: "json_extract",
    first: "likely unlikely likelihood",
    shared: "ifnull",
    unknown: "iif if",
  }),
  postgres: listed(everywhere, {
    integer: `char_length character_length bit_length strpos position ascii width_bucket cardinality array_length
      array_position array_lower array_upper array_ndims jsonb_array_length regexp_count regexp_instr num_nulls
      num_nonnulls grouping regr_count`,
    real: `extract date_part cbrt div gcd lcm cot scale trim_scale to_number stddev stddev_pop stddev_samp variance
      var_pop var_samp corr covar_pop covar_samp regr_slope regr_intercept regr_r2 regr_avgx regr_avgy regr_sxx regr_sxy
      regr_syy`,
    text: `btrim left right lpad rpad repeat reverse initcap split_part translate overlay chr md5 encode to_hex to_char
      normalize quote_literal regexp_replace regexp_substr array_to_string jsonb_typeof json_typeof jsonb_pretty
      like_escape similar_to_escape convert_from ts_headline`,
    boolean: `bool_and bool_or every starts_with regexp_like isfinite overlaps jsonb_exists jsonb_path_exists
      jsonb_path_match`,
    json: `to_json to_jsonb row_to_json array_to_json json_agg jsonb_agg json_object_agg jsonb_object_agg
      json_build_object jsonb_build_object json_build_array jsonb_build_array jsonb_object jsonb_set jsonb_insert
      jsonb_strip_nulls json_strip_nulls jsonb_extract_path json_extract_path jsonb_path_query_first
      jsonb_path_query_array`,
    extracted: "jsonb_extract_path_text json_extract_path_text",
    blob: "decode sha256 convert_to",
    time: "now transaction_timestamp statement_timestamp to_timestamp date_bin make_timestamp make_timestamptz timezone",
    date: "to_date make_date",
    interval: "age make_interval justify_interval justify_hours justify_days",
    first: "bit_and bit_or bit_xor",
    shared: "greatest least",
    unknown: `date_trunc percentile_cont percentile_disc mode array_agg array_append array_prepend array_cat array_remove
      array_replace array_positions string_to_array regexp_match regexp_split_to_array make_time to_tsvector to_tsquery
      plainto_tsquery phraseto_tsquery websearch_to_tsquery ts_rank`,
  }),
};

export const aggregates: ReadonlySet<string> = new Set(
  `count sum avg min max total percentile median percentile_cont percentile_disc mode string_agg group_concat array_agg
  json_group_array json_group_object json_agg jsonb_agg json_object_agg jsonb_object_agg bool_and bool_or every bit_and
  bit_or bit_xor stddev stddev_pop stddev_samp variance var_pop var_samp corr covar_pop covar_samp regr_count
  regr_slope regr_intercept regr_r2 regr_avgx regr_avgy regr_sxx regr_sxy regr_syy grouping`.split(/\s+/),
);

/** A function's columns. One named "" takes the name of the function's alias. */
export type RowShape = Readonly<Record<string, ValueType | undefined>>;

const jsonWalk: RowShape = {
  key: undefined,
  value: "extracted",
  type: "text",
  atom: "extracted",
  id: "integer",
  parent: "integer",
  fullkey: "text",
  path: "text",
};

/** The functions that may stand in FROM. */
export const rowShapes: Record<Dialect, ReadonlyMap<string, RowShape>> = {
  sqlite: new Map([
    ["json_each", jsonWalk],
    ["json_tree", jsonWalk],
  ]),
  postgres: new Map<string, RowShape>([
    ...["json", "jsonb"].flatMap((family): [string, RowShape][] => [
      [`${family}_each`, { key: "text", value: "json" }],
      [`${family}_each_text`, { key: "text", value: "extracted" }],
      [`${family}_array_elements`, { value: "json" }],
      [`${family}_array_elements_text`, { value: "extracted" }],
      [`${family}_object_keys`, { "": "text" }],
    ]),
    ["jsonb_path_query", { "": "json" }],
    ["generate_series", { "": undefined }],
    ["generate_subscripts", { "": "integer" }],
    ["unnest", { "": undefined }],
    ["regexp_matches", { "": undefined }],
    ["regexp_split_to_table", { "": "text" }],
    ["string_to_table", { "": "text" }],
  ]),
};

export const tableFunctions: Record<Dialect, ReadonlySet<string>> = {
  sqlite: new Set(rowShapes.sqlite.keys()),
  postgres: new Set(rowShapes.postgres.keys()),
};

/** Every function that a rebuilt statement can call, apart from those in the catalog's own expressions. */
export const allowedFunctions: Record<Dialect, ReadonlySet<string>> = {
  // SQLite's authorizer sees these operators and keywords as functions.
  sqlite: new Set([...functions.sqlite.keys(), "->", "->>", "current_date", "current_time", "current_timestamp"]),
  postgres: new Set([...functions.postgres.keys(), ...tableFunctions.postgres]),
};
