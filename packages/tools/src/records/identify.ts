import { didYouMean, ToolError } from "@spangate/core";
import { z } from "zod";
import { globalId, rowidOf } from "../global-id.ts";
import type { Db } from "./db.ts";
import { storedName, storedText } from "./storable.ts";

/** An id as a tool shows it, or a row id as SQL shows it. */
export const identifier = z.union([storedText.min(1), z.int()]);
export type Identifier = z.output<typeof identifier>;

/** The row id, or one that no row has, so that a malformed id is not found like any other. */
export const rowidOrNone = (type: string, id: Identifier): number => rowidOf(type, id) ?? -1;

const TABLES = { Prompt: "prompts", Dataset: "datasets", Experiment: "experiments" } as const;
type NamedType = keyof typeof TABLES;

const LIST_TOOLS = { Prompt: "listPrompts", Dataset: "listDatasets", Experiment: "listExperimentsForDataset" };

const isGlobalId = (type: string, text: string): boolean => globalId(type, rowidOrNone(type, text)) === text;

/** A name for a new row. One that reads as an id could never be told from it. */
export const newName = (type: NamedType): z.ZodString =>
  storedName.refine((name) => !isGlobalId(type, name), "It has the form of an id");

/** What digits in a string mean, since `2024` can be a name or a row id. */
type Digits = "name" | "name, else id" | "id, else name";

/** The row id of the thing that `field` names. */
export async function identify(
  db: Db,
  type: NamedType,
  { field, value, digits }: { field: string; value: Identifier; digits: Digits },
): Promise<number> {
  const text = String(value);
  const rowid = rowidOrNone(type, value);
  const rows = await db
    .selectFrom(TABLES[type])
    .select(["id", "name"])
    .where((row) => row.or([row("id", "=", rowid), row("name", "=", text)]))
    .orderBy("id")
    .execute();
  const byId = rows.find((row) => row.id === rowid);
  const byName = typeof value === "string" ? rows.filter((row) => row.name === text) : [];
  const idFirst = digits === "id, else name" || isGlobalId(type, text);
  if (byId && (idFirst || (digits !== "name" && byName.length === 0))) return byId.id;
  if (byName.length > 1) {
    const ids = byName.slice(-10).map(({ id }) => globalId(type, id));
    throw new ToolError(
      "conflict",
      `${field}: ${byName.length} ${TABLES[type]} are named "${text}".`,
      `Pass an id. The newest are ${ids.reverse().join(", ")}.`,
    );
  }
  if (byName[0]) return byName[0].id;
  const known = await db.selectFrom(TABLES[type]).select("name").distinct().limit(1000).execute();
  const names = known.map(({ name }) => name);
  throw new ToolError(
    "not_found",
    `${field}: no ${type.toLowerCase()} is "${text}".`,
    `${didYouMean(text, names)}Look with ${LIST_TOOLS[type]}, or make it with ${type === "Prompt" ? "upsert" : "create"}${type}.`,
  );
}

/** For a row that was identified a moment ago, and that another caller may have deleted since. */
export const deleted = (type: NamedType) => (): ToolError =>
  new ToolError("not_found", `The ${type.toLowerCase()} has just been deleted.`);
