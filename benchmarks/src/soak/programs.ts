import { endless } from "@spangate/store/testing";

export interface GoodProgram {
  readonly code: string;
  /** What its reply must hold. */
  readonly shows: string;
}

/** Each is made from a number, so that a reply that went to the wrong caller shows. */
export const goodPrograms: readonly [(n: number) => GoodProgram, ...((n: number) => GoodProgram)[]] = [
  (n) => ({ code: `return "<" + ${n} * 2 + ">"`, shows: `<${n * 2}>` }),
  (n) => ({
    code: `const { rows } = await executeSql("SELECT count(*) * 0 + ? AS n FROM projects", [${n}]); return "<" + rows[0].n + ">"`,
    shows: `<${n}>`,
  }),
  (n) => ({
    code: `const [, { rows }] = await Promise.all([listProjects({}), executeSql("SELECT ${n} AS n")]); console.log("<" + rows[0].n + ">")`,
    shows: `<${n}>`,
  }),
];

export const sql = (statement: string): string => `return (await executeSql(${JSON.stringify(statement)})).row_count`;

export const runaways = [
  "for (;;) {}",
  "for (;;) await Promise.resolve()",
  "/^(a+)+$/.test('a'.repeat(60) + '!')",
  "const held = []; for (;;) held.push(new Array(100_000).fill(1.5))",
  "for (;;) console.log('x'.repeat(1000))",
  "for (;;) await executeSql('SELECT 1')",
  "for (;;) await sleep(10)",
  sql(endless),
] as const;
