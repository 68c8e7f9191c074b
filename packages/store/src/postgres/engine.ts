import { type Limits, type Log, ToolError } from "@spangate/core";
import pg from "pg";
import { statementsAtOnce } from "../query/admission.ts";
import { type Engine, failureError, type Reach, type Running, type Statement, timeoutError } from "../query/engine.ts";
import { CapPassed, ResultWriter } from "../query/result-writer.ts";
import { encodeCell } from "./cells.ts";
import { exchange, type Step } from "./exchange.ts";
import { impureFunctionsSql, type PlanNode, planNodes, refusalOfPlan } from "./plan-check.ts";
import { asOutage, borrow, createPool } from "./pool.ts";

const rememberedPlans = 256;

/** All local to the transaction, so that nothing is left on a connection that a pooler hands to someone else. */
function settingsSql(timeoutMs: number): string {
  const settings = {
    search_path: "'pg_catalog'",
    timezone: "'UTC'",
    datestyle: "'ISO, YMD'",
    extra_float_digits: "'1'",
    bytea_output: "'hex'",
    standard_conforming_strings: "'on'",
    statement_timeout: `'${timeoutMs}'`,
    work_mem: "'64MB'",
    // Compiling cannot be interrupted, and costs more than it saves on statements of this kind.
    jit: "'off'",
    // Ends the statement when its connection closes, even if this process was killed. Windows cannot.
    client_connection_check_interval:
      "case when pg_catalog.version() ~* 'visual c|mingw|windows' then '0' else '100' end",
  };
  return `select ${Object.entries(settings).map(([name, value]) => `pg_catalog.set_config('${name}', ${value}, true)`)}`;
}

function toToolError(error: unknown, limits: Limits): unknown {
  if (error instanceof ToolError) return error;
  if (error instanceof CapPassed) return failureError(error.cap, "", limits);
  if (!(error instanceof pg.DatabaseError)) return asOutage(error) ?? error;
  const { code = "", message, hint } = error;
  if (code === "25006" || code === "42501") return failureError("forbidden", message, limits);
  if (code === "57014") return timeoutError(limits.statementTimeoutMs);
  // A replica cancels a statement that holds up its replay.
  if (code.startsWith("40")) return failureError("busy", message, limits);
  return asOutage(error) ?? new ToolError("invalid_input", failureError("statement", message, limits).message, hint);
}

export function createPostgresEngine(url: string, schema: string, reach: Reach, limits: Limits, log: Log): Engine {
  // One connection is spare, so that a full pool still answers a ping.
  const pool = createPool(url, log, statementsAtOnce + 1);
  const begin: Step[] = [{ text: "begin read only" }, { text: settingsSql(limits.statementTimeoutMs) }];
  let impure: ReadonlySet<string> | undefined;
  /** The statements whose plans have passed, and whether each is parallel. A repeat takes one round trip. */
  const passed = new Map<string, boolean>();

  async function checkPlan(client: pg.PoolClient, { text, params }: Statement): Promise<boolean> {
    const names = new Set<string>();
    let explained = "";
    await exchange(client, [
      ...begin,
      ...(impure ? [] : [{ text: impureFunctionsSql, onRow: ([name]) => names.add(name ?? "") } satisfies Step]),
      {
        text: `explain (verbose, costs off, format json) ${text}`,
        values: params,
        onRow([json]) {
          explained += json;
        },
      },
    ]);
    impure ??= names;
    const plan: PlanNode | undefined = JSON.parse(explained)[0]?.Plan;
    const refusal = plan ? refusalOfPlan(text, plan, { reach, schema, impure }) : "only SELECT is allowed";
    if (!plan || refusal) throw failureError("forbidden", String(refusal), limits);
    return planNodes(plan).some((node) => node["Node Type"].startsWith("Gather"));
  }

  async function run(client: pg.PoolClient, statement: Statement): Promise<string> {
    const { text, params, rowLimit, maxRows, validateOnly } = statement;
    const key = JSON.stringify([text, params]);
    const known = passed.get(key);
    const parallel = known ?? (await checkPlan(client, statement));
    if (passed.size === rememberedPlans) passed.clear();
    if (key.length < 16_384) passed.set(key, parallel);
    const writer = new ResultWriter(statement);
    const read: Step = {
      text,
      values: params,
      // A bounded cursor turns parallel workers off. The writer stops such a statement at the cap instead.
      maxRows: parallel && rowLimit === undefined ? 0 : Math.min(rowLimit ?? maxRows, maxRows) + 1,
      onRow: (cells, types) => writer.add(cells, (cell, column) => encodeCell(writer, cell, types[column], column)),
    };
    await exchange(client, [
      ...(known === undefined ? [] : begin),
      ...(validateOnly ? [] : [read]),
      { text: "rollback" },
    ]);
    return writer.finish();
  }

  function start(statement: Statement): Running {
    const stopped = Promise.withResolvers<never>();
    async function execute(): Promise<string> {
      const borrowing = borrow(pool);
      const client = await Promise.race([stopped.promise, borrowing]).catch((error) => {
        borrowing.then((late) => late.release()).catch(() => {});
        throw error;
      });
      // The driver gathers a whole row before it is seen, and one row can be a gigabyte.
      let room = statement.maxBytes * 2 + 2 ** 24;
      const count = (chunk: Buffer): void => {
        room -= chunk.length;
        if (room < 0) stopped.reject(new CapPassed("bytes"));
      };
      const { stream } = (client as unknown as pg.Client).connection;
      stream.on("data", count);
      let reusable = false;
      try {
        const result = await Promise.race([stopped.promise, run(client, statement)]);
        reusable = true;
        return result;
      } catch (error) {
        if (error instanceof pg.DatabaseError && !asOutage(error)) {
          reusable = await Promise.race([stopped.promise, client.query("rollback")]).then(Boolean, () => false);
        }
        throw toToolError(error, limits);
      } finally {
        stream.off("data", count);
        client.release(!reusable);
      }
    }
    return { result: execute(), stop: stopped.reject };
  }

  return {
    start,
    warm: () =>
      void borrow(pool).then(
        (client) => client.release(),
        () => {},
      ),
    size: () => pool.totalCount,
    close: () => pool.end(),
  };
}
