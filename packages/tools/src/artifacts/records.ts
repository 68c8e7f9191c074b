import { setImmediate as yieldTurn } from "node:timers/promises";
import { type Caller, seesEveryOwner, ToolError } from "@spangate/core";
import type { StateDb } from "@spangate/models";
import { type Database, type SelectQueryBuilder, time } from "@spangate/store";
import { z } from "zod";
import type { ArtifactContext } from "./context.ts";
import type { Document } from "./document.ts";

export const artifactOutput = z.object({
  id: z.string(),
  run_id: z.string(),
  artifact_type: z.string(),
  source: z.enum(["agent", "uploaded"]),
  title: z.string().nullable(),
  size_bytes: z.int(),
  created_at: z.string(),
  expires_at: z.string().nullable(),
  url: z.string().describe("Opens it in a browser"),
});
export type Artifact = z.output<typeof artifactOutput>;

type Filter = Partial<Pick<Artifact, "id" | "run_id" | "artifact_type" | "source">>;
type Row = Omit<Artifact, "url">;

const rowColumns = artifactOutput.omit({ url: true }).keyof().options;
const EXPIRED_IN_A_TURN = 100;

/** A document can quote any project that its maker sees, so it is its maker's alone, admins aside. */
export const ownedBy = (caller: Caller): { owner_id?: string } =>
  seesEveryOwner(caller) ? {} : { owner_id: caller.id };

function visible(db: StateDb, caller: Caller, filter: Filter): SelectQueryBuilder<Database, "artifacts", Row> {
  return db
    .selectFrom("artifacts")
    .select(rowColumns)
    .where((row) => row.and({ ...filter, ...ownedBy(caller) }))
    .where((row) => row.or([row("expires_at", "is", null), row("expires_at", ">", time())]));
}

export function withUrl<Found extends Row>(row: Found, { publicUrl }: ArtifactContext): Found & { url: string } {
  return { ...row, url: `${publicUrl()}/artifacts/${row.id}` };
}

export async function listArtifactRecords(
  context: ArtifactContext,
  filter: Filter,
  { limit, offset } = { limit: 1, offset: 0 },
): Promise<Artifact[]> {
  const rows = await visible(context.store.state, context.caller, filter)
    .orderBy("serial", "desc")
    .limit(limit)
    .offset(offset)
    .execute();
  return rows.map((row) => withUrl(row, context));
}

export const artifactNotFound = (): ToolError =>
  new ToolError("not_found", "You have no such artifact, or it has expired.", "listArtifacts() shows yours.");

export function readArtifact(
  db: StateDb,
  caller: Caller,
  filter: Filter,
): Promise<Row & Pick<Document, "content" | "content_type">> {
  return visible(db, caller, filter)
    .innerJoin("artifact_contents", "artifact_id", "id")
    .select(["content_type", "content"])
    .executeTakeFirstOrThrow(artifactNotFound);
}

export async function insertArtifact(
  transaction: StateDb,
  origin: Pick<Row, "run_id" | "source"> & { readonly owner_id: string },
  { content, ...facts }: Document,
): Promise<Row> {
  const id = crypto.randomUUID();
  const row = await transaction
    .insertInto("artifacts")
    .values({ ...origin, ...facts, id, size_bytes: content.length, created_at: time() })
    .returning(rowColumns)
    .executeTakeFirstOrThrow();
  await transaction.insertInto("artifact_contents").values({ artifact_id: id, content }).execute();
  return row;
}

/** Expired artifacts go at once. Their runs stay a while longer, so that a run's status does not vanish with them. */
export async function removeExpired(db: StateDb): Promise<void> {
  for (const table of ["artifacts", "agent_runs"] as const) {
    const some = db.selectFrom(table).select("id").where("expires_at", "<=", time()).limit(EXPIRED_IN_A_TURN);
    while (await some.executeTakeFirst()) {
      await db.deleteFrom(table).where("id", "in", some).execute();
      await yieldTurn();
    }
  }
}
