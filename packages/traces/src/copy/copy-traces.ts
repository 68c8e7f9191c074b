import { writing } from "../writer/writing.ts";
import { insertRows } from "./copy-table.ts";
import type { Copying } from "./copying.ts";
import type { TablePlan } from "./plan.ts";
import { findRows, keyOf, pagesOf, type Row } from "./rows.ts";
import { translate } from "./translate.ts";

const byTraceId = ["trace_id"];

/**
 * A trace is known by its id, in whichever project the target has it. But callers limited to different projects can
 * have made several traces of one id in the source, and those stay apart.
 */
export async function copyTraces(copying: Copying, plan: TablePlan): Promise<void> {
  for await (const page of pagesOf(copying.source, plan)) {
    const rows = translate(copying, plan, page).map(({ row }) => row);
    const inSource = copying.fromPhoenix ? undefined : await findRows(copying.source, plan, byTraceId, rows);
    const added = await writing(copying.target, async (change) => {
      const inTarget = await findRows(change, plan, byTraceId, rows);
      const fresh: Row[] = [];
      for (const row of rows) {
        const key = keyOf(row, byTraceId);
        const stored = inTarget.get(key) ?? [];
        const alone = (inSource?.get(key)?.length ?? 1) === 1;
        const same =
          stored.find((other) => other.project_rowid === row.project_rowid) ?? (alone ? stored[0] : undefined);
        if (!alone) copying.keys.set("namesakes", row.id, 1);
        if (same) copying.keys.set("traces.id", row.id, same.id);
        else fresh.push(row);
      }
      const inserted = await insertRows(change, plan, fresh);
      for (const [at, { id }] of fresh.entries()) copying.keys.set("traces.id", id, inserted[at]?.id);
      return fresh.length;
    });
    copying.count(plan.name, { added, repeated: rows.length - added });
  }
}
