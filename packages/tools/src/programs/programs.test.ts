import { type Caller, createPolicy, defaultLimits, JsonText, localCaller, ToolError } from "@spangate/core";
import { backends } from "@spangate/store/testing";
import { describe, expect, test } from "vitest";
import { openTestTools } from "../testing/index.ts";
import { type ProgramContext, programTools } from "./tools.ts";

const input_schema = {
  properties: { project: { type: "string", pattern: "^(\\w+)+$" }, top: { type: "integer", default: 3 } },
  required: ["project"],
};
const slowest = { name: "slowest", description: "The slowest spans", code: "return 1", input_schema };

describe.each(backends)("saved programs on %s", (backend) => {
  /** The value of a run is what the sandbox was asked to run. */
  const open = () =>
    openTestTools<ProgramContext>(backend, programTools, () => ({
      runProgram: async (program) => new JsonText(JSON.stringify(program)),
    }));

  test("each change is a version, the latest runs, and an earlier one can be asked for", async () => {
    await using app = await open();
    const versions = [];
    for (const code of ["return 1", "return 1", "return 2"]) {
      versions.push((await app.call("saveProgram", { ...slowest, code })).version);
    }
    expect(versions).toEqual([1, 1, 2]);
    const run = { name: "slowest", input: { project: "demo" } };
    expect(await app.call("runSavedProgram", run)).toEqual({ code: "return 2", input: { project: "demo", top: 3 } });
    expect((await app.call("runSavedProgram", { ...run, version: 1 })).code).toBe("return 1");
    expect(await app.call("listSavedPrograms")).toMatchObject([{ name: "slowest", version: 2, input_schema }]);
    await expect(app.call("getSavedProgram", { name: "slowest", version: 3 })).rejects.toThrow("no version 3");
    await expect(app.call("getSavedProgram", { name: "slowst" })).rejects.toMatchObject({
      hint: expect.stringContaining("Did you mean slowest?"),
    });
    expect(await app.call("deleteSavedProgram", { name: "slowest" })).toEqual({ deleted_versions: 2 });
    expect(await app.call("listSavedPrograms")).toEqual([]);
  });

  test("racing writers each get a version of their own", async () => {
    await using app = await open();
    const codes = Array.from({ length: 12 }, (_, index) => `return ${index}`);
    const saved = await Promise.all(codes.map((code) => app.call("saveProgram", { ...slowest, code })));
    const read = await Promise.all(saved.map((key) => app.call("getSavedProgram", key)));
    expect(read.map(({ code }) => code)).toEqual(codes);
  });

  test("input that breaks the schema is refused with the call's signature", async () => {
    await using app = await open();
    await app.call("saveProgram", slowest);
    for (const [input, problem] of [
      [undefined, "input.project"],
      [{ project: "demo", top: 1.5 }, "input.top"],
      [{ project: "demo", tpo: 1 }, '"tpo"'],
      [{ project: `${"a".repeat(80)}!` }, "timed out"],
    ] as const) {
      await expect(app.call("runSavedProgram", { name: "slowest", input })).rejects.toMatchObject({
        code: "invalid_input",
        message: expect.stringContaining(problem),
        hint: expect.stringContaining('runSavedProgram(args: {name: "slowest"; input: {'),
      });
    }
  });

  test("a required key is required even when the schema does not describe it", async () => {
    await using app = await open();
    await app.call("saveProgram", { ...slowest, input_schema: { type: "object", required: ["id"] } });
    await expect(app.call("runSavedProgram", { name: "slowest", input: {} })).rejects.toThrow("input.id");
  });

  test("what could never run is not saved", async () => {
    await using app = await open();
    for (const [change, problem] of [
      [{ input_schema: { project: "string" } }, "would check nothing"],
      [{ input_schema: { type: "text" } }, "cannot be used"],
      [{ input_schema: { $ref: "#/$defs/Missing" } }, "cannot be used"],
      [{ code: " " }, "empty"],
      [{ code: "'\0'" }, "NUL"],
      [{ code: "1".repeat(defaultLimits.programBytes + 1) }, "limits.programBytes"],
    ] as const) {
      await expect(app.call("saveProgram", { ...slowest, ...change })).rejects.toThrow(problem);
    }
    const checkSyntax = () => Promise.reject(new ToolError("syntax", "It does not parse."));
    await expect(app.call("saveProgram", slowest, { checkSyntax })).rejects.toMatchObject({ code: "syntax" });
    expect(await app.call("listSavedPrograms")).toEqual([]);
  });

  test("a viewer and a read-only server run programs but save none", async () => {
    await using app = await open();
    await app.call("saveProgram", { ...slowest, input_schema: undefined });
    for (const rights of [
      { caller: { ...localCaller, role: "viewer" as const } },
      { policy: createPolicy({}, true) },
    ]) {
      expect(await app.call("runSavedProgram", { name: "slowest" }, rights)).toEqual({ code: "return 1", input: {} });
      await expect(app.call("saveProgram", slowest, rights)).rejects.toMatchObject({ code: "forbidden" });
    }
  });

  test("a caller limited to projects neither sees nor replaces the shared programs", async () => {
    await using app = await open();
    const caller: Caller = { id: "key:7", name: "team", role: "member", projects: ["demo"] };
    await app.call("saveProgram", slowest);
    await expect(app.call("getSavedProgram", { name: "slowest" }, { caller })).rejects.toMatchObject({
      code: "not_found",
    });
    await app.call("saveProgram", { ...slowest, code: "return 'mine'" }, { caller });
    expect((await app.call("getSavedProgram", { name: "slowest" }, { caller })).code).toBe("return 'mine'");
    await app.call("deleteSavedProgram", { name: "slowest" }, { caller });
    expect((await app.call("getSavedProgram", { name: "slowest" })).code).toBe("return 1");
  });
});
