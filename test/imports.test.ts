import { globSync, readFileSync } from "node:fs";
import { dirname, resolve, sep } from "node:path";
import { expect, test } from "vitest";

const mayImport = {
  "sandbox-runtime": [],
  "packages/core": [],
  "packages/sql": ["core"],
  "packages/store": ["core", "sql"],
  "packages/traces": ["core", "store"],
  "packages/models": ["core", "store", "traces"],
  "packages/tools": ["core", "store", "traces", "models"],
  "packages/gateway": ["core"],
  "packages/sandbox": ["core", "sandbox-runtime"],
  "packages/server": ["core", "sql", "store", "traces", "models", "tools", "gateway", "sandbox"],
};

function importsOf(workspace) {
  return globSync(`${workspace}/src/**/*.{ts,tsx}`)
    .filter((file) => !/\.test\.tsx?$/.test(file) && !file.includes(`${sep}testing${sep}`))
    .flatMap((file) =>
      Array.from(
        readFileSync(file, "utf8").matchAll(/(?:^import |^(?:import|export|\}).* from |await import\()"([^"]+)"/gm),
        ([, specifier]) => ({ file, specifier }),
      ),
    );
}

test("every package is in the graph", () => {
  expect(Object.keys(mayImport)).toEqual(
    expect.arrayContaining(globSync("packages/*").map((path) => path.replaceAll(sep, "/"))),
  );
});

test.each(Object.entries(mayImport))("%s imports only the workspaces that it may", (workspace, allowed) => {
  const imports = importsOf(workspace);
  expect(imports).not.toEqual([]);
  const strays = imports.filter(({ file, specifier }) =>
    specifier.startsWith(".")
      ? !resolve(dirname(file), specifier).startsWith(resolve(workspace) + sep) && !specifier.endsWith("package.json")
      : specifier.startsWith("@spangate/") && !allowed.includes(specifier.slice("@spangate/".length)),
  );
  expect(strays).toEqual([]);
});
