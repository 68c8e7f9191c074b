import { localCaller } from "@spangate/core";
import { ask, backends, openTestPhoenix, openTestStore } from "@spangate/store/testing";
import { createSpanWriter } from "@spangate/traces";
import { spanIdOf, testSpan, traceIdOf } from "@spangate/traces/testing";
import { afterAll, beforeAll, describe, expect, test } from "vitest";

const toTrace = "spans s JOIN traces t ON t.id = s.trace_rowid";
const toProject = `${toTrace} JOIN projects p ON p.id = t.project_rowid`;

/** Each statement, and how many tables it still reads. */
const cases = [
  [`SELECT count(*) FROM ${toProject} WHERE p.name = 'a'`, 1],
  [`SELECT p.name, t.trace_id, t.id, s.name FROM ${toProject} ORDER BY p.name DESC, s.id`, 1],
  [`SELECT p.name, count(DISTINCT t.id) FROM ${toProject} GROUP BY p.name HAVING max(p.name) < 'z' ORDER BY 1`, 1],
  [`SELECT s.id, count(*) OVER w FROM ${toProject} WINDOW w AS (PARTITION BY p.name) ORDER BY 1`, 1],
  [`SELECT x.name FROM (SELECT p.name FROM ${toProject} AND p.name = 'b' OR p.id = t.project_rowid) x ORDER BY 1`, 3],
  [`SELECT x.name FROM (SELECT p.name FROM ${toProject} AND p.name <> 'a') x ORDER BY 1`, 1],
  [
    "SELECT count(*) FROM projects p, traces t, spans s WHERE t.project_rowid = p.id AND s.trace_rowid = t.id AND p.name = 'b'",
    1,
  ],
  [`SELECT a.score FROM ${toProject} JOIN span_annotations a ON a.span_rowid = s.id WHERE p.name = 'b' ORDER BY 1`, 1],
  [
    `SELECT a.score, s.name FROM ${toProject} JOIN trace_annotations a ON a.trace_rowid = t.id WHERE p.name = 'b' ORDER BY 2`,
    2,
  ],
  [`SELECT time_bucket('1 hour', s.start_time), count(*) FROM ${toProject} WHERE p.name = 'a' GROUP BY 1`, 1],
  [`SELECT t.id, t.trace_id, count(*) FROM ${toTrace} GROUP BY 1 ORDER BY 1`, 2],
  [`SELECT t.start_time FROM ${toProject} WHERE p.name = 'a' ORDER BY 1`, 3],
  [`SELECT p.id FROM ${toProject} ORDER BY 1`, 2],
  ["SELECT count(*) FROM spans s JOIN traces t ON t.id = s.id", 2],
  ["SELECT count(*) FROM spans s JOIN traces t ON t.id <= s.trace_rowid", 2],
  [`SELECT count(*) FROM ${toTrace} JOIN spans o ON o.trace_rowid = t.id`, 1],
  ["SELECT p.name, count(t.id) FROM projects p LEFT JOIN traces t ON t.project_rowid = p.id GROUP BY 1 ORDER BY 1", 2],
  [
    `SELECT count(*) FROM ${toTrace} WHERE EXISTS (SELECT 1 FROM spans o WHERE o.trace_rowid = t.id AND o.id > s.id)`,
    2,
  ],
] as const;

describe.each(backends)("joins to a row's parent on %s", (backend) => {
  let ours;
  let phoenix;
  beforeAll(async () => {
    ours = await openTestStore(backend);
    const writer = createSpanWriter(ours);
    const as = { caller: localCaller };
    await writer.write(
      [
        testSpan(1, { project: "a" }),
        testSpan(2, { parent: 1, project: "a" }),
        testSpan(4, { trace: 2, parent: 3, project: "c" }),
      ],
      as,
    );
    const label = {
      traceId: traceIdOf(2),
      name: "right",
      identifier: "",
      metadata: {},
      label: null,
      explanation: null,
      annotatorKind: "CODE",
    };
    await writer.annotate(
      [
        { ...label, spanId: spanIdOf(4), score: 1 },
        { ...label, spanId: null, score: 2 },
      ],
      as,
    );
    // The late root moves its trace, with its spans and annotations, to another project.
    await writer.write([testSpan(3, { trace: 2, project: "b" })], as);
    phoenix = await openTestPhoenix(ours);
  });
  afterAll(() => Promise.all([ours.close(), phoenix.close()]));

  test.each(cases)("%s gives the rows that Phoenix's layout gives, from %i tables", async (sql, tables) => {
    const { rows } = await ask(ours, sql);
    expect(rows).not.toEqual([]);
    expect(rows).toEqual((await ask(phoenix, sql)).rows);
    const { text } = await ours.check({ sql, caller: localCaller });
    expect(new Set(text.match(/(?<=\.)"(spans|traces|projects|\w+_annotations)"/g)).size).toBe(tables);
  });
});
