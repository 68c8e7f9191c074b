import { existsSync, readFileSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { defaultLimits, localCaller } from "@spangate/core";
import { insertMany, json, sql, tables, time } from "@spangate/store";
import {
  backends,
  openTestPhoenix,
  openTestStore,
  silentLog,
  testLocation,
  writePhoenixLayout,
} from "@spangate/store/testing";
import { describe, expect, test } from "vitest";
import { spanIdOf, testSpan, traceIdOf } from "../testing/index.ts";
import { createSpanWriter } from "../writer/span-writer.ts";
import { copyDatabase } from "./copy-database.ts";
import { notCopied } from "./rules.ts";

const addressOf = ({ location: { db, schema } }) =>
  schema ? `${db}${db.includes("?") ? "&" : "?"}schema=${schema}` : db;
const copy = (source, store, options = {}) =>
  copyDatabase(addressOf(source), { store, limits: defaultLimits, log: silentLog, ...options });
const write = (store, spans, options = {}) =>
  createSpanWriter(store, options).write(spans, { caller: localCaller, ...options });
const rows = (store, table, ...columns) => store.db.selectFrom(table).select(columns).orderBy(sql`1`).execute();
const values = async (store, table, ...columns) => (await rows(store, table, ...columns)).map(Object.values);
const add = async (store, table, row) =>
  (await store.db.insertInto(table).values(row).returningAll().executeTakeFirstOrThrow()).id;
const changes = (report) =>
  Object.entries(report.tables)
    .filter(([, { added, updated }]) => added + updated > 0)
    .map(([name]) => name);
const remarks = (report) => report.remarks.map(({ table, count, text }) => `${table} ${count} ${text}`);

/** Changes an attached database, as Phoenix would. */
async function inPhoenix(phoenix, postgres, statement) {
  if (phoenix.dialect === "postgres") {
    await sql
      .raw(`begin; set local search_path = ${phoenix.location.schema}; ${statement}; commit`)
      .execute(postgres.db);
    return;
  }
  using database = new DatabaseSync(phoenix.location.db);
  database.exec(statement);
}

const annotate = (store, span, label) =>
  createSpanWriter(store).annotate(
    [
      {
        traceId: traceIdOf(1),
        spanId: spanIdOf(span),
        name: "tone",
        identifier: "",
        annotatorKind: "HUMAN",
        label,
        score: null,
        explanation: null,
        metadata: {},
      },
    ],
    { caller: localCaller },
  );

/** A prompt with a tag, and a dataset whose one example is the last span. */
async function addRecords(store, text) {
  const prompt_id = await add(store, "prompts", { name: "qa" });
  const prompt_version_id = await addVersion(store, prompt_id, text);
  await add(store, "prompt_version_tags", { name: "live", prompt_id, prompt_version_id });
  const dataset_id = await add(store, "datasets", { name: "capitals", description: text });
  const dataset_version_id = await add(store, "dataset_versions", { dataset_id });
  const span_rowid = (await rows(store, "spans", "id")).at(-1)?.id;
  const dataset_example_id = await add(store, "dataset_examples", { dataset_id, span_rowid });
  const content = { input: json({ text, big: 2n ** 63n - 1n }), output: json({}), metadata: json({}) };
  await add(store, "dataset_example_revisions", {
    dataset_example_id,
    dataset_version_id,
    revision_kind: "CREATE",
    ...content,
  });
  await add(store, "annotation_configs", { name: "tone", config: json({ text }) });
}

const addVersion = (store, prompt_id, text) =>
  add(store, "prompt_versions", {
    prompt_id,
    template_type: "STR",
    template_format: "NONE",
    template: json(text),
    invocation_parameters: json({}),
    model_provider: "OPENAI",
    model_name: "gpt-4o",
  });

const addProgram = (store, version, code) =>
  add(store, "saved_programs", { private_to: "", name: "digest", version, description: "", code, created_by: "local" });

const agentRun = [
  testSpan(1, { kind: "AGENT", tokens: [30, 3], attributes: { "session.id": "chat", big: 2n ** 62n } }),
  testSpan(2, {
    parent: 1,
    tokens: [10, 1],
    events: [{ name: "retry", timeNs: 1_700_000_000_123_456_000n, attributes: { n: 1 } }],
  }),
  testSpan(9, { trace: 2, project: "other", statusCode: "ERROR" }),
  testSpan(3, { parent: 1, tokens: [20, 2] }),
];

const spansOf = (store) =>
  store.db
    .selectFrom(store.relation("spans", localCaller).as("s"))
    .select([
      "id",
      "trace_rowid",
      "span_id",
      "project",
      "session_id",
      "span_kind",
      "start_time",
      "latency_ms",
      "attributes",
      "events",
    ])
    .select(["input_tokens", "cost_usd", "cumulative_llm_token_count_prompt", "cumulative_error_count"])
    .orderBy("id")
    .execute();

const pairs = backends.flatMap((from) => backends.map((to) => [from, to]));

describe.each(pairs)("from Phoenix on %s to %s", (from, to) => {
  test("spans keep their ids and get our totals, and a second import adds only what is new", async () => {
    await using origin = await openTestStore(from);
    await write(origin, [testSpan(7, { trace: 7 })]);
    await origin.db.deleteFrom("traces").execute();
    await write(origin, agentRun);
    await annotate(origin, 2, "calm");
    await addRecords(origin, "theirs");
    await origin.db.updateTable("projects").set({ description: "Synthetic" }).execute();
    await using phoenix = await openTestPhoenix(origin);
    await inPhoenix(
      phoenix,
      origin,
      "create table prompt_labels (id integer); insert into prompt_labels values (1), (2); alter table prompts add colour text default 'red'",
    );
    const bytes = from === "sqlite" && readFileSync(phoenix.location.db);
    await using store = await openTestStore(to);

    const report = await copy(phoenix, store);
    expect(await spansOf(store)).toEqual(await spansOf(origin));
    for (const table of ["projects", "project_sessions", "span_annotations", "prompt_versions", "dataset_examples"])
      expect(await store.db.selectFrom(table).selectAll().orderBy("id").execute(), table).toEqual(
        await origin.db.selectFrom(table).selectAll().orderBy("id").execute(),
      );
    const [{ input }] = await rows(store, "dataset_example_revisions", sql`cast(input as text)`.as("input"));
    expect(input).toContain("9223372036854775807");
    expect(report.unplaced).toEqual([
      { name: "generative_models", rows: 1 },
      { name: "prompt_labels", rows: 2 },
      { name: "prompts.colour", rows: 1 },
    ]);
    expect(report.unread).toEqual(["api_keys", "secrets", "users"]);
    expect(await rows(store, "users", "id")).toEqual([]);
    expect(bytes && readFileSync(phoenix.location.db).equals(bytes)).toBe(from === "sqlite");

    expect(changes(await copy(phoenix, store))).toEqual([]);
    await inPhoenix(
      phoenix,
      origin,
      "update span_annotations set label = 'rude'; insert into annotation_configs values (2, 'new', '{}')",
    );
    expect(changes(await copy(phoenix, store))).toEqual(["span_annotations", "annotation_configs"]);
    expect(await values(store, "span_annotations", "label")).toEqual([["rude"]]);
  });
});

describe.each(backends)("into a store on %s", (backend) => {
  test("every declared table is copied, or left out on purpose", async () => {
    await using source = await openTestStore("sqlite");
    await using store = await openTestStore(backend);
    const report = await copy(source, store);
    expect([...Object.keys(report.tables), ...Object.keys(notCopied)].sort()).toEqual(Object.keys(tables).sort());
    expect([report.unplaced, report.unread]).toEqual([[], []]);
  });

  test("Phoenix's cost is kept where we have no price or its operator set one, and ours is used elsewhere", async () => {
    await using origin = await openTestStore("sqlite");
    const models = ["house-model", "gpt-4o-mini", "gpt-4o"];
    await write(
      origin,
      models.map((model, at) => testSpan(at + 1, { tokens: [1000, 0], attributes: { "llm.model_name": model } })),
    );
    await using phoenix = await openTestPhoenix(origin);
    await inPhoenix(
      phoenix,
      origin,
      "update span_costs set total_cost = 7, prompt_cost = 7; update generative_models set is_built_in = name <> 'gpt-4o-mini'",
    );
    await using store = await openTestStore(backend);
    const report = await copy(phoenix, store);
    expect((await values(store, "spans", "id", "cost_usd")).map(([, cost]) => cost)).toEqual([7, 7, 0.0025]);
    expect(remarks(report)).toEqual([
      expect.stringMatching(/^spans 2 keep Phoenix's cost/),
      expect.stringMatching(/^spans 1 differ/),
    ]);

    await using next = await openTestStore("sqlite");
    await copy(store, next);
    expect(await values(next, "span_costs", "span_rowid", "total_cost")).toEqual([
      [1, 7],
      [2, 7],
      [3, 0.0025],
    ]);
  });

  test("things with the same names and row ids on both sides are all kept, and stay apart", async () => {
    await using source = await openTestStore("sqlite");
    await using store = await openTestStore(backend);
    await write(store, [testSpan(50, { trace: 5, project: "other" }), agentRun[1]]);
    await write(source, agentRun);
    for (const [side, text] of [
      [store, "ours"],
      [source, "theirs"],
    ]) {
      await addRecords(side, text);
      await annotate(side, 2, text);
      await addProgram(side, 1, text);
    }
    await addProgram(source, 2, "theirs again");

    for (const _ of [1, 2]) await copy(source, store);
    expect(await values(store, "projects", "name")).toEqual([["app"], ["other"]]);
    expect((await spansOf(store)).reduce((sum, span) => sum + span.input_tokens, 0)).toBe(30);
    expect(await values(store, "datasets", "id", "name", "description")).toEqual([
      [1, "capitals", "ours"],
      [2, "capitals-imported", "theirs"],
    ]);
    expect(await values(store, "prompt_versions", "prompt_id", "template")).toEqual([
      [1, "ours"],
      [2, "theirs"],
    ]);
    expect(await values(store, "prompt_version_tags", "prompt_id", "prompt_version_id")).toEqual([
      [1, 1],
      [2, 2],
    ]);
    expect(await values(store, "span_annotations", "identifier", "label")).toEqual([
      ["", "ours"],
      ["imported", "theirs"],
    ]);
    expect(await values(store, "annotation_configs", "name")).toEqual([["tone"], ["tone-imported"]]);
    expect(await values(store, "saved_programs", "code", "name", "version")).toEqual([
      ["ours", "digest", 1],
      ["theirs", "digest-imported", 1],
      ["theirs again", "digest-imported", 2],
    ]);
    const linked = await store.db
      .selectFrom("dataset_examples as e")
      .innerJoin("spans as s", "s.id", "e.span_rowid")
      .select("s.span_id")
      .where("e.dataset_id", "=", 2)
      .execute();
    expect(linked).toEqual([{ span_id: spanIdOf(9) }]);
    expect(await add(store, "datasets", { name: "next" })).toBe(3);
  });

  test("a store with a user or key of its own admits none of the source's, but still learns of a revocation", async () => {
    await using source = await openTestStore("sqlite");
    await using store = await openTestStore(backend);
    const addKey = (side, id) => add(side, "api_keys", { id, name: id, role: "admin", digest: id });
    await addKey(source, "moved");
    await copy(source, store);
    await addKey(store, "ours");

    await source.db
      .updateTable("api_keys")
      .set({ revoked_at: time("2026-01-01") })
      .execute();
    await addKey(source, "theirs");
    await add(source, "users", { id: "u", name: "ana", role: "admin", password_hash: "synthetic" });
    await add(source, "browser_sessions", { digest: "synthetic", user_id: "u", expires_at: time("2100-01-01") });
    await add(source, "upstream_logins", { key: "wiki", login: "synthetic" });
    const report = await copy(source, store);
    expect(await values(store, "api_keys", "id", "revoked_at")).toEqual([
      ["moved", "2026-01-01T00:00:00.000000Z"],
      ["ours", null],
    ]);
    expect(changes(report)).toEqual(["api_keys"]);
    expect(remarks(report)).toContain("users 1 left out, since this store has users or keys of its own");
  });

  test("a change in the source follows, unless the row was changed here too, and a deleted user stays deleted", async () => {
    await using source = await openTestStore("sqlite");
    await using store = await openTestStore(backend);
    await addRecords(source, "first");
    await add(source, "users", { id: "u", name: "ana", role: "member", password_hash: "synthetic" });
    await add(source, "api_keys", { id: "k", name: "ci", role: "admin", digest: "synthetic" });
    await copy(source, store);

    await source.db
      .updateTable("prompt_version_tags")
      .set({ prompt_version_id: await addVersion(source, 1, "second") })
      .execute();
    await source.db
      .updateTable("api_keys")
      .set({ revoked_at: time("2026-01-01") })
      .execute();
    await source.db.updateTable("datasets").set({ description: "theirs" }).execute();
    await store.db.updateTable("datasets").set({ description: "ours" }).execute();
    await store.db.deleteFrom("users").execute();
    const report = await copy(source, store);
    expect(await values(store, "prompt_version_tags", "prompt_version_id")).toEqual([[2]]);
    expect(await values(store, "api_keys", "revoked_at")).toEqual([["2026-01-01T00:00:00.000000Z"]]);
    expect(await values(store, "datasets", "description")).toEqual([["ours"]]);
    expect(await rows(store, "users", "id")).toEqual([]);
    expect(remarks(report)).toEqual([
      expect.stringMatching(/^datasets 1 have other values/),
      expect.stringMatching(/^users 1 left out/),
    ]);
  });

  test("an import that is cut short, of a source that grows meanwhile, is finished by the next", async () => {
    await using source = await openTestStore("sqlite");
    await using store = await openTestStore(backend);
    await write(
      source,
      Array.from({ length: 700 }, (_, at) => testSpan(at + 2, { parent: 1, tokens: [1, 1] })),
    );
    const dataset_id = await add(source, "datasets", { name: "large" });
    await insertMany(
      source.db,
      "dataset_examples",
      Array.from({ length: 700 }, (_, at) => ({ dataset_id, span_rowid: at + 1 })),
    );
    for (const [cut, span] of [
      ["spans", testSpan(1, { kind: "AGENT", project: "moved" })],
      ["dataset_examples", testSpan(900, { parent: 1 })],
    ]) {
      let growing: Promise<unknown> | undefined;
      const onProgress = (table, { added }) => {
        growing ??= write(source, [span]);
        if (table === cut && added > 0) throw new Error("cut short");
      };
      await expect(copy(source, store, { onProgress })).rejects.toThrow("cut short");
      await growing;
      expect(await rows(store, cut, "id")).toHaveLength(500);
    }
    await copy(source, store);
    expect(await spansOf(store)).toEqual(await spansOf(source));
    expect(await rows(store, "dataset_examples", "id", "span_rowid")).toEqual(
      await rows(source, "dataset_examples", "id", "span_rowid"),
    );
    expect(await write(store, [testSpan(901)])).toMatchObject({ added: 1 });
  });

  test("rows that look alike are not taken for one another when their ids shift", async () => {
    await using source = await openTestStore("sqlite");
    await using store = await openTestStore(backend);
    await addRecords(store, "ours");
    const dataset_id = await add(source, "datasets", { name: "alike" });
    const alike = (length) => Array.from({ length }, () => ({ dataset_id, created_at: time("2026-01-01") }));
    for (const [more, total] of [
      [600, 601],
      [5, 606],
    ]) {
      await insertMany(source.db, "dataset_examples", alike(more));
      await copy(source, store);
      expect(await rows(store, "dataset_examples", "id")).toHaveLength(total);
    }
  });

  test("traces of one id that limited callers made in different projects stay apart", async () => {
    await using source = await openTestStore("sqlite");
    await using store = await openTestStore(backend);
    for (const project of ["a", "b"])
      await write(source, [testSpan(1, { project })], { caller: { ...localCaller, projects: [project] } });
    for (const _ of [1, 2]) await copy(source, store);
    expect(await values(store, "spans", "project", "trace_rowid")).toEqual([
      ["a", 1],
      ["b", 2],
    ]);
  });

  test("the store itself, and a place with no database, are refused and left as they are", async () => {
    await using store = await openTestStore(backend);
    await using nowhere = await testLocation(backend);
    await expect(copy(store, store)).rejects.toThrow("is the store itself");
    for (const _ of [1, 2])
      await expect(copy(nowhere, store)).rejects.toThrow(/Cannot read|neither a Phoenix database/);
    expect(existsSync(nowhere.location.db)).toBe(false);
  });
});

test.each(["wal", "delete"])(
  "Phoenix can commit throughout an import, with SQLite's journal in %s mode",
  async (mode) => {
    await using origin = await openTestStore("sqlite");
    await write(origin, agentRun);
    await using place = await testLocation("sqlite");
    await writePhoenixLayout(origin, place.location);
    using phoenix = new DatabaseSync(place.location.db);
    phoenix.exec(`pragma journal_mode = ${mode}`);
    await using store = await openTestStore("sqlite");
    let commits = 0;
    const onProgress = (table) => {
      if (table === "annotation_configs") return;
      phoenix.exec(`insert into annotation_configs (name, config) values ('config ${++commits}', '{}')`);
    };
    await copy(place, store, { onProgress });
    await copy(place, store);
    expect(commits).toBeGreaterThan(2);
    expect(await rows(store, "annotation_configs", "id")).toHaveLength(commits);
  },
);

test("a malformed row is reported, and the rest are copied", async () => {
  await using origin = await openTestStore("sqlite");
  await write(origin, agentRun);
  await addRecords(origin, "theirs");
  await using phoenix = await openTestPhoenix(origin);
  await inPhoenix(
    phoenix,
    origin,
    "update spans set events = '{' where id = 2; update prompts set created_at = 'soon'",
  );
  await using store = await openTestStore("sqlite");
  const report = await copy(phoenix, store);
  expect(report.remarks.map(({ table, problem }) => [table, problem])).toEqual([
    ["spans", true],
    ["prompts", true],
    ["prompt_versions", false],
    ["prompt_version_tags", false],
  ]);
  expect(report.tables).toMatchObject({ spans: { added: 3 }, datasets: { added: 1 } });
});

test("a store that an older or a newer release wrote is refused, not migrated", async () => {
  await using source = await openTestStore("sqlite");
  await using store = await openTestStore("sqlite");
  await sql`delete from spangate_migrations where name = '012-copies'`.execute(source.db);
  await expect(copy(source, store)).rejects.toThrow("An older Spangate");
  await sql`insert into spangate_migrations values ('999-later')`.execute(source.db);
  await expect(copy(source, store)).rejects.toThrow("A newer Spangate");
});
