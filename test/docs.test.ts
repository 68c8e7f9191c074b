import { existsSync, globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { localProvider, startModelServer } from "@spangate/models/testing";
import { startTestServer } from "@spangate/server/testing";
import { describe, expect, test } from "vitest";
import { configSchema } from "../packages/server/src/config.ts";

const pages = ["README.md", ...globSync("docs/*.md")].map((file) => ({ file, text: readFileSync(file, "utf8") }));
const blocksOf = (text, language) =>
  Array.from(text.matchAll(new RegExp(`^\`\`\`(${language})\\n(.*?)^\`\`\``, "gms")), ([, kind, code]) => ({
    kind,
    code,
  }));

describe.each(pages.filter(({ text }) => blocksOf(text, "ts|sql").length > 0))("$file", ({ text }) => {
  test("every program and statement runs, in order, on the demo project", async () => {
    await using models = await startModelServer();
    const config = { providers: { local: localProvider(models) }, policy: { "*": "allow" } };
    await using server = await startTestServer({ demo: true, config });
    for (const { kind, code } of blocksOf(text, "ts|sql")) {
      const reply = await server.run(kind === "ts" ? code : `await executeSql(${JSON.stringify(code)}); return true`);
      expect(reply.error, code).toBeUndefined();
    }
  });
});

test("every config in the docs is valid", () => {
  const configs = pages
    .filter(({ file }) => !file.endsWith("clients.md"))
    .flatMap(({ text }) => blocksOf(text, "json"))
    .filter(({ code }) =>
      Object.keys(configSchema.shape).some((section) => new RegExp(`^\\{\\s*"${section}"`).test(code)),
    );
  expect(configs.length).toBeGreaterThan(3);
  for (const { code } of configs) expect(configSchema.safeParse(JSON.parse(code)).error, code).toBeUndefined();
});

test("every link between the docs leads to a file, and the README links to every page", () => {
  const links = pages.flatMap(({ file, text }) =>
    Array.from(text.replace(/(`+).*?\1/gs, "").matchAll(/\]\((?!https?:|#)([^)#]+)/g), ([, to]) => ({
      file,
      to: join(dirname(file), to),
    })),
  );
  expect(links.filter(({ to }) => !existsSync(to))).toEqual([]);
  const fromReadme = links.filter(({ file }) => file === "README.md").map(({ to }) => to);
  expect(globSync("docs/*.md").filter((page) => !fromReadme.includes(page))).toEqual([]);
});
