import { claimRowids, type Database, insertMany, sql } from "@spangate/store";
import { type Writing, writing } from "../writer/writing.ts";
import { type Copying, remark, type TableCounts } from "./copying.ts";
import { matchRows } from "./match.ts";
import type { TablePlan } from "./plan.ts";
import { digestOf, findRows, keyOf, pagesOf, type Row, tableOf, valuesOf, writable } from "./rows.ts";
import { credentialAreas } from "./rules.ts";
import { type Arrival, contentOf, labelOf, translate } from "./translate.ts";

/** A row of the source, and the row that it is in the target. */
interface Placed {
  readonly arrival: Arrival;
  readonly row: Row;
}

export async function insertRows(change: Writing, plan: TablePlan, rows: readonly Row[]): Promise<Row[]> {
  const { rowid } = plan;
  const wanted = rowid ? rows.map((row) => row[rowid] as number) : [];
  const ids = await claimRowids(change.db, change.backend, plan.name, wanted, rowid);
  const numbered = rows.map((row, at) => (rowid ? { ...row, [rowid]: ids[at] } : row));
  await insertMany(change.db, plan.name as keyof Database, numbered.map((row) => writable(plan, row)) as never[]);
  return numbered;
}

async function updateRow(change: Writing, plan: TablePlan, stored: Row, values: Row): Promise<void> {
  const equal = ([name, value]: [string, unknown]): unknown => sql`${sql.ref(name)} = ${value}`;
  const key = sql.join(
    plan.primaryKey.map((name) => equal([name, stored[name]])),
    sql` and `,
  );
  const assignments = sql.join(Object.entries(writable(plan, values)).map(equal));
  await sql`update ${tableOf(change, plan.name)} set ${assignments} where ${key}`.execute(change.db);
}

/** Notes what the rows are in both databases now, so that the next import can tell which side changed them. */
async function record(change: Writing, plan: TablePlan, placed: readonly Placed[]): Promise<void> {
  const stored = await findRows(
    change,
    plan,
    plan.primaryKey,
    placed.map(({ row }) => row),
  );
  const content = contentOf(plan);
  const entries = placed.map(({ arrival, row }) => {
    const target_key = keyOf(row, plan.primaryKey);
    const target_digest = digestOf(valuesOf(stored.get(target_key)?.[0] ?? row, content));
    return { origin: arrival.origin, target_key, source_digest: arrival.digest, target_digest };
  });
  await insertMany(change.db, "copied_rows", entries, (insert) =>
    insert.onConflict((conflict) =>
      conflict.column("origin").doUpdateSet(({ ref }) => ({
        target_key: ref("excluded.target_key"),
        source_digest: ref("excluded.source_digest"),
        target_digest: ref("excluded.target_digest"),
      })),
    ),
  );
}

/** The row under the first name that neither the target nor the rest of its page has. */
async function renamed(change: Writing, plan: TablePlan, row: Row, page: readonly Row[]): Promise<Row> {
  const column = plan.rename as string;
  const key = plan.family ?? (plan.unique[0] as readonly string[]);
  for (let number = 1; ; number++) {
    const name = [row[column], "imported", number > 1 && number].filter(Boolean).join("-");
    const candidate = { ...row, [column]: name };
    const inPage = page.some((other) => keyOf(other, key) === keyOf(candidate, key));
    if (!inPage && (await findRows(change, plan, key, [candidate])).size === 0) return candidate;
  }
}

/** A family keeps the name that its first row got, and never joins a family of the target's own. */
async function inFamily(copying: Copying, change: Writing, plan: TablePlan, row: Row): Promise<Row | undefined> {
  const { family = [], rename = "", unique } = plan;
  const name = copying.keys.get(`${plan.name} family`, keyOf(row, family));
  const named = { ...row, [rename]: name ?? row[rename] };
  const rivals = await findRows(change, plan, name === undefined ? family : (unique[0] ?? family), [named]);
  return rivals.size === 0 ? named : undefined;
}

/** Annotations carry the project that their span or trace has in the target. */
async function withProjects(change: Writing, plan: TablePlan, rows: Row[]): Promise<Row[]> {
  const level = /^(span|trace)_annotations$/.exec(plan.name)?.[1];
  if (!level || rows.length === 0) return rows;
  const parents =
    level === "span"
      ? sql`${tableOf(change, "spans")}`
      : sql`(select t.id, p.name as project from ${tableOf(change, "traces")} t join ${tableOf(change, "projects")} p on p.id = t.project_rowid)`;
  const among = change.backend.isAnyOf(
    sql.ref("r.id"),
    rows.map((row) => row[`${level}_rowid`] as number),
  );
  const found = await sql<Row>`select r.id, r.project from ${parents} r where ${among}`.execute(change.db);
  const projects = new Map(found.rows.map(({ id, project }) => [id, project]));
  return rows.map((row) => ({ ...row, project: projects.get(row[`${level}_rowid`]) }));
}

/** Of a project or split that both have, the target's description stays, unless it has none. */
async function describe(copying: Copying, change: Writing, plan: TablePlan, row: Row, stored: Row): Promise<void> {
  const { description } = row;
  if (!description || description === stored.description) return;
  if (stored.description) remark(copying, plan.name, "keep the description that they have here", labelOf(row));
  else await updateRow(change, plan, stored, { description });
}

function notePlace({ keys }: Copying, plan: TablePlan, { arrival, row }: Placed): void {
  const { name, rowid, family, rename } = plan;
  for (const column of plan.referenced) keys.set(`${name}.${column}`, arrival.row[column], row[column]);
  if (rowid && row[rowid] !== arrival.row[rowid]) keys.set(`${name} shifted`, row[rowid], 1);
  if (family && rename) keys.set(`${name} family`, keyOf(arrival.row, family), row[rename]);
}

async function copyPage(
  copying: Copying,
  change: Writing,
  plan: TablePlan,
  page: readonly Row[],
): Promise<TableCounts> {
  const arrivals = translate(copying, plan, page);
  const matchOf = await matchRows(copying.keys, change, plan, arrivals);
  const fresh: Placed[] = [];
  const found: Placed[] = [];
  const stale: Placed[] = [];
  for (const arrival of arrivals) {
    const { row } = arrival;
    const match = matchOf(arrival);
    const say = (text: string, example = labelOf(row)): void => remark(copying, plan.name, text, example);
    if ("stored" in match) {
      (match.is === "stale" ? stale : found).push({ arrival, row: match.stored });
      if (match.is === "diverged") say("have other values here, which were kept");
      if (plan.shared) await describe(copying, change, plan, row, match.stored);
    } else if (match.is === "deleted" && credentialAreas.has(plan.area)) {
      say("left out, since they were deleted here after an earlier import");
    } else if (copying.hasOwnCallers && credentialAreas.has(plan.area)) {
      say("left out, since this store has users or keys of its own");
    } else if (match.is === "taken" && !plan.rename) {
      say("left out, since other rows have their place here");
    } else {
      const free = plan.family ? await inFamily(copying, change, plan, row) : match.is === "taken" ? undefined : row;
      const placed =
        free ??
        (await renamed(
          change,
          plan,
          row,
          [...arrivals, ...fresh].map((other) => other.row),
        ));
      if (!free) say(`have a new ${plan.rename}, since theirs was taken`, JSON.stringify(placed[plan.rename ?? ""]));
      fresh.push({ arrival, row: placed });
    }
  }

  const inserted = await insertRows(
    change,
    plan,
    await withProjects(
      change,
      plan,
      fresh.map(({ row }) => row),
    ),
  );
  const added = fresh.map(({ arrival }, at) => ({ arrival, row: inserted[at] as Row }));
  const changeable = contentOf(plan).filter((name) => name !== plan.rename);
  for (const { arrival, row } of stale)
    await updateRow(change, plan, row, Object.fromEntries(changeable.map((name) => [name, arrival.row[name]])));
  if (!plan.shared) await record(change, plan, [...added, ...stale]);

  for (const placed of [...added, ...stale, ...found]) notePlace(copying, plan, placed);
  return { added: added.length, updated: stale.length, repeated: found.length };
}

/** Each page is one transaction, so that an import that is cut short leaves whole pages for the next to recognise. */
export async function copyTable(copying: Copying, plan: TablePlan): Promise<void> {
  const dependsOnItself = plan.family || plan.foreignKeys.some(({ parent }) => parent === plan.name);
  for await (const page of pagesOf(copying.source, plan)) {
    const counts = await writing(copying.target, async (change) => {
      const parts: TableCounts[] = [];
      for (const rows of dependsOnItself ? page.map((row) => [row]) : [page])
        parts.push(await copyPage(copying, change, plan, rows));
      return parts;
    });
    for (const part of counts) copying.count(plan.name, part);
  }
}
