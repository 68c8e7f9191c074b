import { column, type Tables } from "../table.ts";

const { id, integer, text, json, now } = column;

export const savedProgramsTables = {
  saved_programs: {
    area: "programs",
    note: "One row a version of a saved program",
    origin: "state",
    columns: {
      id: id(),
      private_to: text("'' if shared, else the id of the project-limited caller that saved it"),
      name: text(),
      version: integer("1, 2, 3… for each name; the highest is the one that runs"),
      description: text(),
      code: text(),
      input_schema: json<Record<string, unknown>>().nullable(),
      created_by: text("The caller's id"),
      created_at: now(),
    },
  },
} satisfies Tables;
