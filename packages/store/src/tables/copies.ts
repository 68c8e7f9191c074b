import { column, type Tables } from "../table.ts";

const { text } = column;

export const copiesTables = {
  copied_rows: {
    area: "copies",
    origin: "state",
    hidden: true,
    note: "The rows that `spangate import` took from another database, so that it knows them the next time.",
    columns: {
      origin: text("a digest of what identifies the row in its source"),
      target_key: text("its primary key here, as a JSON array"),
      source_digest: text("of its values in the source when it was last copied"),
      target_digest: text("of its values here at that moment"),
    },
  },
} satisfies Tables;
