import { runInNewContext, Script } from "node:vm";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { compile } from "./compile.ts";

const settings = { numRuns: Number(process.env.FUZZ_RUNS ?? 300), seed: Number(process.env.FUZZ_SEED ?? 1) };
const timeout = 60_000 + settings.numRuns * 20;

const rejections = { watch: (value) => value, watchWork: (value) => value };

/** Statements that each add a known amount to `n`, in spellings that a careless wrapper would break. */
const step = fc.constantFrom(
  ["n += 1", 1],
  ["n += true ? 1 : 2", 1],
  ["n += (await Promise.resolve(2)) as number", 2],
  ["n += new Set<number>([1, 2]).size", 2],
  ["n += '```'.length", 3],
  ["n += `\n`.length", 1],
  ['n += "export default main; return".length', 27],
  ["n += /\\/\\/`}/.test('//`}') ? 1 : 0", 1],
  ["// return 5 }) import x from 'y'", 0],
  ["/* async function main() {\n} */", 0],
  ["{ interface A { n: number }; enum K { A = 4 }; n += K.A }", 4],
  ["for (const x of [1, 2]) { n += x }", 3],
  ["if (n < 0) n = 0; else(() => n++)()", 1],
  ["[1, 2].forEach(async (x) => { n += x })", 3],
  ["{ async function add(x, y = x) { var x = x + y; if (x < 4) return add(x); n += x }\nawait add(1) }", 4],
  ["{ const add = async\t(x) => { n += x }\n[1].forEach(add) }", 1],
  ["await ({ by: 2, async\tadd() { n += this.by } }).add()", 2],
  [
    "{ class A { by = 2\nasync ['add']()\n{ n += this.by } static async one() { n++ } }; await new A().add(); A.one() }",
    3,
  ],
  [
    "{ class A { async one() { return 1 } } class B extends A { async one() { n += await super.one() } } await new B().one() }",
    1,
  ],
  ["{ const p = Promise.resolve(1)?.then(async (x) => x).finally(() => 5); n += await p }", 1],
  ["{ const f = async function named() { return named.name.length }; n += await f() }", 5],
  ["void (async () => n++)()", 1],
  ["(function main() { return n++ })()", 1],
  ["n += ({ import: () => 1, require() { return 1 } }).import()", 1],
);

const endings = fc.constantFrom(
  "return n",
  "return n;",
  "n",
  "(n);",
  "n // the sum",
  "await n",
  "if (n < 0) -1; else n",
);
const forms = fc.constantFrom(
  (body, ending) => `${body}\n${ending}`,
  (body) => `async () => {\n${body}\nreturn n\n}`,
  (body) => `(async (): Promise<number> => {${body}\nreturn n})()`,
  (body) => `async function main() {\n${body}\nreturn n\n}`,
  (body) => `async function main() {\n${body}\nreturn n\n}\nmain()`,
  (body) => `const main = async () => {${body}\nreturn n};\nawait main();`,
  (body) => `export default async function () {\n${body}\nreturn n\n}`,
  (body) => `export\ndefault\nasync () => {\n${body}\nreturn n\n}`,
  (body) => `async function () {\n${body}\nreturn n\n};`,
);
const dressings = fc.constantFrom(
  (code) => code,
  (code) => `\n\n${code}\n`,
  (code) => `\uFEFF${code}`,
  (code) => `\`\`\`ts\n${code}\n\`\`\``,
  (code) => `This adds them up:\n\n\`\`\`typescript\n${code}\n\`\`\`\nDone.`,
  (code) => `\`\`\`\`\n${code}\n\`\`\`\`\n`.replaceAll("\n", "\r\n"),
);

test("every form of a program gives its value, runs once and keeps its lines", { timeout }, async () => {
  const programs = fc.tuple(fc.array(step, { maxLength: 6 }), fc.nat(), endings, forms, dressings);
  await fc.assert(
    fc.asyncProperty(programs, async ([steps, place, ending, form, dress]) => {
      const statements = steps.map(([text]) => text).toSpliced(place % (steps.length + 1), 0, "mark(new Error())");
      const code = dress(form(`let n = 0;\n${statements.join("\n;")}\n;`, ending));
      const compiled = compile(code, "run");
      expect(compiled).toMatchObject({ ok: true });

      const lines = [];
      const mark = ({ stack }) => lines.push(Number(/program:(\d+)/.exec(stack)[1]));
      const value = await runInNewContext(compiled.source, { mark, input: undefined }, "program")(rejections);
      expect(value).toBe(steps.reduce((sum, [, amount]) => sum + amount, 0));
      expect(lines).toEqual([code.split("\n").findIndex((line) => line.includes("mark(")) + 1]);
    }),
    settings,
  );
});

const token = fc.constantFrom(
  ..."( ) { } [ ] ; , . = => < > : ? ! / ` ``` ```ts ' \" /* */ // <!-- --> \\ ${ #! a f() main 1 \n \n \n".split(" "),
  ..."async await function return export default import const class if else try catch enum namespace type as".split(
    " ",
  ),
  ...[
    "export default",
    "module.exports =",
    "function main() {}",
    "async () =>",
    "import.meta",
    "a.then(f)",
    "async function f() { 1 }",
    "async a => a",
    "void",
    "new Promise",
    "{}",
  ],
);

test("any text is a syntax error or becomes exactly one function", { timeout }, async () => {
  await fc.assert(
    fc.property(fc.array(token, { maxLength: 10 }), fc.constantFrom("", " "), (tokens, gap) => {
      const compiled = compile(tokens.join(gap), "run");

      // The text of the function that the source evaluates to is the whole source: nothing broke out of the wrapper.
      if (compiled.ok) expect(`(${new Script(compiled.source).runInThisContext()})`).toBe(compiled.source);
      else expect(compiled.error).toMatchObject({ code: "syntax", message: expect.any(String) });
    }),
    { ...settings, numRuns: settings.numRuns * 10 },
  );
});
