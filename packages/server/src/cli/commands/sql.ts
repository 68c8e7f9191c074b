import { type Command, Option } from "commander";
import { stopSignal } from "../lifetime.ts";
import { appFor } from "../options.ts";
import { print, textTable } from "../terminal.ts";

interface SqlResult {
  readonly columns: readonly string[];
  readonly rows: readonly Record<string, unknown>[];
  readonly notes: readonly string[];
}

export function sqlCommand(program: Command): void {
  program
    .command("sql")
    .description("run one guarded, read-only statement and print its rows")
    .argument("<statement>")
    .option("--json", "print executeSql's result as JSON")
    .addOption(new Option("--csv", "print CSV whose text cells stay text in a spreadsheet").conflicts("json"))
    .addHelpText("after", '\nExample:\n  spangate sql "SELECT span_kind, count(*) AS n FROM spans GROUP BY 1"')
    .action(async (sql: string, options: { json?: boolean; csv?: boolean }, command: Command) => {
      await using app = await appFor(command);
      const result = await app.call<SqlResult>("executeSql", { sql }, { signal: stopSignal() });
      if (options.json) return print(JSON.stringify(result));
      for (const note of result.notes) print(`Note: ${note}`, process.stderr);
      const rows = result.rows.map((row) => result.columns.map((name) => row[name]));
      if (!options.csv) return print(textTable(result.columns, rows));
      const [{ stringify }, { guardCell }] = await Promise.all([
        import("csv-stringify/sync"),
        import("@spangate/tools"),
      ]);
      const cast = { boolean: String, string: guardCell };
      print(stringify([result.columns, ...rows], { eof: false, cast, quoted_match: /[;\t]/ }));
    });
}
